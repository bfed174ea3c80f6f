// The end of a plan: what touches other roles, and what the reader may want to decide otherwise.

import { groupBy, unique } from '../collections.js';
import type { HeldBack, Plan } from '../plan/plan.js';
import { formatDiagnostic } from '../policy/policy-error.js';
import { count, list } from '../words.js';
import { byId, withStatus } from './findings.js';
import { more } from './findings-text.js';
import { names, number } from './phrases.js';
import type { Sheet } from './sheet.js';

export function remarks(sheet: Sheet, { notes = [], warnings }: Pick<Plan, 'warnings'> & Partial<Pick<Plan, 'notes'>>) {
  if (notes.length > 0) sheet.heading('Notes');
  for (const note of notes.slice(0, 20)) sheet.text(note, 2);
  more(sheet, notes.length - 20, 2);
  if (warnings.length > 0) sheet.heading('Warnings', 'yellow');
  for (const warning of warnings.slice(0, 50)) sheet.text(formatDiagnostic(warning), 2);
  more(sheet, warnings.length - 50, 2);
}

function rowSecurity(sheet: Sheet, { rowSecurity: { mode, forced, heldBack, without }, policyFile }: Plan): void {
  const rest =
    mode === 'auto' && without > 0 ? ` ${policyFile ? '"rls: all" (--rls all)' : '--rls all'} covers the rest.` : '';
  const counts = `forced on ${count(forced, 'table')}, held back on ${number(heldBack)}, ${number(without)} without it`;
  sheet.gap().text(`Row security: ${counts}.${rest}`);
}

function heldBack(sheet: Sheet, group: readonly [HeldBack, ...HeldBack[]]): void {
  const [{ id, sql, action, affected }] = group;
  const harm = `${names(affected, 5)} could lose rows, and COPY and pg_dump would fail.`;
  const limited = action === 'FORCE' ? 'The agent is limited either way.' : 'Grants limit the agent either way.';
  if (group.length === 1) {
    sheet.gap().code(`Held back: ${sql}`, 0, 'yellow').text(`${harm} ${limited}`, 2);
    sheet.code(`To ${action.toLowerCase()} it anyway, accept ${id}`, 2);
    return;
  }
  sheet.heading(`Held back on ${count(group.length, 'table')}: ALTER TABLE ... ${action} ROW LEVEL SECURITY`, 'yellow');
  const tables = group.map(({ table }) => table);
  sheet.text(list(tables, 10), 2).text(`${harm} ${limited}`, 2);
  sheet.code(`To ${action.toLowerCase()} one anyway, accept its id, such as ${id}`, 2);
}

function closures(sheet: Sheet, plan: Plan): void {
  const closing = byId(withStatus(plan.findings, 'closing'));
  if (closing.length === 0) return;
  sheet.heading(`Closes ${count(closing.length, 'route')} that PUBLIC holds open`, 'yellow');
  for (const [rule, group] of groupBy(closing, (finding) => finding.rule)) {
    for (const { id, message } of group.slice(0, 5)) sheet.code(id, 2).text(message, 4, 'dim');
    more(sheet, group.length - 5, 2, `more ${rule} findings`);
  }
  const keepers = unique(closing.flatMap(({ keptBy = [] }) => keptBy));
  const kept = keepers.length > 0 ? `, by new grants to ${names(keepers, 8)}` : '';
  sheet.text(`Every existing role keeps its access${kept}. The cost: a role created later needs its own grant.`, 2);
}

export function decisions(sheet: Sheet, plan: Plan): void {
  remarks(sheet, plan);
  if (plan.intent === 'apply' && plan.policyFile === undefined) {
    sheet
      .gap()
      .text('There is no policy file, so this plan follows the flags and defaults. agentrole init writes one.');
  }
  if (plan.intent === 'apply' && plan.roles.length > 0) rowSecurity(sheet, plan);
  const alike = groupBy(plan.heldBack, ({ action, affected }) => JSON.stringify([action, affected]));
  const groups = [...alike.values()];
  for (const group of groups.slice(0, 8)) heldBack(sheet, group);
  more(sheet, groups.slice(8).flat().length, 0, 'more held back');
  closures(sheet, plan);
}
