import { groupBy } from '../collections.js';
import type { AuditReport } from '../commands/audit.js';
import type { Finding } from '../plan/plan.js';
import { ident } from '../quote.js';
import { count, list } from '../words.js';
import { sampled, withStatus } from './findings.js';
import { leftOpen, more, routes } from './findings-text.js';
import { names, number } from './phrases.js';
import { type Entry, Sheet } from './sheet.js';
import type { Style } from './style.js';
import { auditVerdict, beyondReadOnly, ENFORCERS, readsRows, secretsOf } from './verdicts.js';

const MOST = 10;
const GUARD_TONES = { privilege: 'green', default: 'yellow', mcp: 'yellow', nothing: 'red' } as const;

/** A platform's tables must not crowd out the ones that the reader knows. */
const isPublic = (table: string) => table.startsWith('public.');

function grouped(
  sheet: Sheet,
  tables: AuditReport['tables'],
  labelOf: (table: AuditReport['tables'][number]) => string,
) {
  for (const [label, group] of groupBy(tables, labelOf)) {
    const labels = group.map(({ table }) => table).sort((a, b) => Number(isPublic(b)) - Number(isPublic(a)));
    sheet.text(`${label} (${number(group.length)})`, 2).text(list(labels, MOST), 4, 'dim');
  }
}

function reads(sheet: Sheet, { role, tables }: AuditReport): void {
  const readable = tables.filter(readsRows);
  sheet.heading(`${ident(role)} can read ${number(readable.length)} of ${count(tables.length, 'table')}`);
  grouped(sheet, readable, ({ unreadable, rows, served }) =>
    served
      ? "As agentrole's own view shows it"
      : `${unreadable.length > 0 ? 'Some' : 'All'} columns, ${rows === 'all' ? 'all' : 'some'} rows`,
  );
  const writable = tables.filter(({ writes }) => writes.length > 0);
  if (writable.length === 0) sheet.heading('It can write to no table directly');
  else sheet.heading(`It can change ${count(writable.length, 'table')}`, 'red');
  grouped(sheet, writable, ({ writes }) => writes.join(', '));
}

function secrets(sheet: Sheet, report: AuditReport): void {
  const columns = secretsOf(report);
  if (columns.length === 0) sheet.heading('It is granted no column that looks like a secret');
  else sheet.heading(`It can read ${count(columns.length, 'secret column')}`, 'red');
  for (const column of columns.slice(0, 2 * MOST)) sheet.code(column, 2);
  more(sheet, columns.length - 2 * MOST, 2);
}

function bypasses(sheet: Sheet, findings: readonly Finding[]): void {
  if (findings.length > 0) sheet.heading(`It bypasses the row policies of ${count(findings.length, 'table')}`, 'red');
  for (const { message } of findings.slice(0, MOST)) sheet.text(message, 2);
  more(sheet, findings.length - MOST, 2);
}

function outsiderText(sheet: Sheet, { injectable, outsiders }: AuditReport): void {
  if (outsiders.length === 0) {
    sheet.heading('Text that outsiders can write: not known');
    sheet.text('No role here stands for outsiders. Whatever your users type can carry instructions to the agent.', 2);
    return;
  }
  if (injectable.length === 0) {
    sheet.heading(`It reads no text that ${names(outsiders)} can write`);
    return;
  }
  sheet.heading('It reads text that outsiders can write, where injected instructions come in', 'yellow');
  const entries = injectable
    .slice(0, MOST)
    .map(({ table, columns, writers }) => ({ label: table, texts: [`${names(columns, 8)} (by ${names(writers)})`] }));
  more(sheet.entries(entries, 2), injectable.length - MOST, 2);
}

/** The sections above say all that these have to say. */
const TOLD = new Set(['table-write', 'secret-read', 'row-bypass']);

export function auditText(report: AuditReport, style: Style): string {
  const sheet = new Sheet(style);
  const open = withStatus(report.findings, 'open');
  reads(sheet, report);
  secrets(sheet, report);
  bypasses(
    sheet,
    open.filter(({ rule }) => rule === 'row-bypass'),
  );
  outsiderText(sheet, report);
  const others = open.filter(({ rule }) => !TOLD.has(rule));
  if (others.length > 0) sheet.heading('Other routes', 'red');
  // Any other role may be the application's too, which these fixes would break.
  if (report.state) routes(sheet, others, { most: 3 });
  else for (const line of sampled(others)) sheet.text(line, 2);
  leftOpen(sheet, report.findings);

  sheet.heading(auditVerdict(report), report.ok ? 'green' : 'red');
  if (!report.login) sheet.text('It cannot log in at present.', 2);
  const beyond = beyondReadOnly(report);
  if (beyond) sheet.text(beyond, 2);
  if (!report.ok) {
    sheet.text(
      report.state ? 'To put it right: agentrole apply' : 'To give the agent a role of its own: agentrole init',
      2,
    );
  }
  const guards = report.guards.map(
    ({ guard, enforcedBy, detail }): Entry => ({
      label: `${guard.padEnd(19)} ${ENFORCERS[enforcedBy]}`,
      texts: [detail],
      tone: GUARD_TONES[enforcedBy],
    }),
  );
  return sheet.heading('Guards, and what enforces each').entries(guards, 2).toString();
}
