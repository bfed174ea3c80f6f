import type { CheckReport, RoleCheck } from '../commands/check.js';
import { ident } from '../quote.js';
import { count } from '../words.js';
import { remarks } from './decisions-text.js';
import { withStatus } from './findings.js';
import { leftOpen, more, routes } from './findings-text.js';
import { loginResult } from './outcome-text.js';
import { number } from './phrases.js';
import { Sheet } from './sheet.js';
import type { Style } from './style.js';
import { checkVerdict, DRIFT_KINDS, DRIFT_TITLES, readsRows } from './verdicts.js';

const MOST = 20;

function fromCatalog(sheet: Sheet, { name, state, tables, drift, findings }: RoleCheck): void {
  sheet.heading(`${ident(name)}${state && state !== 'active' ? ` (${state})` : ''}, from the catalog`);
  const writable = tables.filter(({ writes }) => writes.length > 0).length;
  const writes = writable > 0 ? `write to ${number(writable)}` : 'write to none';
  if (tables.length > 0) sheet.text(`It can read ${count(tables.filter(readsRows).length, 'table')} and ${writes}.`, 2);

  for (const kind of DRIFT_KINDS) {
    const group = drift.filter((each) => each.kind === kind);
    if (group.length > 0) sheet.gap().text(DRIFT_TITLES[kind], 2, kind === 'wider' ? 'red' : 'yellow');
    for (const { message, sql } of group.slice(0, MOST)) sheet.text(message, 4).code(`${sql};`, 6, 'cyan');
    more(sheet, group.length - MOST, 4);
  }
  const open = withStatus(findings, 'open');
  if (open.length > 0) routes(sheet.gap().text('Open routes', 2, 'red'), open, { indent: 4 });
}

export function checkText(report: CheckReport, style: Style): string {
  const sheet = new Sheet(style);
  for (const role of report.roles) {
    fromCatalog(sheet, role);
    loginResult(sheet.heading(`${ident(role.name)}, tried by logging in`), role.login, 2);
  }
  const findings = report.roles.flatMap((role) => role.findings);
  leftOpen(sheet, findings);
  remarks(sheet, report);
  const { headline, detail } = checkVerdict(report);
  sheet.heading(`${headline} ${detail}`, report.ok ? 'green' : 'red');
  if (report.roles.some(({ drift }) => drift.length > 0) || withStatus(findings, 'open').length > 0) {
    sheet.text('agentrole plan shows what apply would put right.');
  }
  return sheet.toString();
}
