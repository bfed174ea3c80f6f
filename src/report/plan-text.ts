import { isBlocked, type Plan, type RolePlan, statementsOf } from '../plan/plan.js';
import { ident } from '../quote.js';
import { count } from '../words.js';
import { access, lostEntries } from './access-text.js';
import { blockers } from './blocked-text.js';
import { decisions } from './decisions-text.js';
import { leftOpen } from './findings-text.js';
import { changeTotals } from './phrases.js';
import { Sheet } from './sheet.js';
import { statements, statementTotals } from './statements-text.js';
import type { Style } from './style.js';

function removal(sheet: Sheet, role: RolePlan, intent: Plan['intent']): void {
  const { name, action, changes } = role;
  const fate =
    action === 'none'
      ? 'is not a role that agentrole manages here'
      : intent === 'destroy'
        ? action === 'drop'
          ? 'is dropped, and its sessions are ended'
          : 'is taken out of this database'
        : changes.length > 0
          ? 'loses these until the next apply'
          : 'has no view or condition';
  sheet.heading(`${ident(name)} ${fate}`).entries(lostEntries(role), 2);
}

const NOTHING: Record<Plan['intent'], string> = {
  apply: 'No changes: the database matches the policy.',
  detach: 'Nothing to detach.',
  destroy: 'Nothing to destroy.',
};

export const nothingToDo = (plan: Plan): string => NOTHING[plan.intent];

function totals(sheet: Sheet, plan: Plan): void {
  if (statementsOf(plan).length === 0) {
    sheet.heading(nothingToDo(plan), 'green');
    return;
  }
  sheet.heading(`Plan: ${statementTotals(plan)}.`);
  for (const { name, action, changes, reads } of plan.roles) {
    if (plan.intent !== 'apply' && action === 'none') continue;
    const withheld = reads.reduce((sum, read) => sum + read.withheld.length, 0);
    const overrides = reads.reduce((sum, read) => sum + read.overridden.length, 0);
    const parts = [
      action === 'drop' && 'is dropped',
      changeTotals(changes) || (plan.intent === 'apply' ? 'is granted the same columns as before' : 'loses no table'),
      withheld > 0 && `${count(withheld, 'column')} withheld`,
      overrides > 0 && `${count(overrides, 'sensitive column')} readable by override`,
    ];
    sheet.text(`${ident(name)} ${parts.filter(Boolean).join('; ')}.`, 2);
  }
}

/** A plan of `apply`, `detach` or `destroy`. Totals and decisions come last, where the eye lands. */
export function planText(plan: Plan, style: Style): string {
  const sheet = new Sheet(style);
  for (const role of plan.roles) {
    if (plan.intent === 'apply') access(sheet, role);
    else removal(sheet, role, plan.intent);
  }
  if (statementsOf(plan).length > 0)
    statements(sheet.heading(isBlocked(plan) ? 'SQL, once nothing blocks it' : 'SQL'), plan);
  leftOpen(sheet, plan.findings);
  decisions(sheet, plan);
  if (isBlocked(plan)) blockers(sheet, plan);
  else totals(sheet, plan);
  return sheet.toString();
}
