import { unique } from '../collections.js';
import type { Plan } from '../plan/plan.js';
import { formatDiagnostic } from '../policy/policy-error.js';
import { withStatus } from './findings.js';
import { howToAccept, more, routes } from './findings-text.js';
import { Sheet } from './sheet.js';
import type { Style } from './style.js';

const MOST = 20;

export function blockers(sheet: Sheet, plan: Plan): void {
  sheet.heading('Blocked: a promise cannot be kept', 'red');
  for (const { message, at, sql = [] } of plan.blockers) {
    sheet.text(formatDiagnostic({ at, message }), 2);
    for (const statement of sql.slice(0, MOST)) sheet.code(`${statement};`, 4, 'cyan');
    more(sheet, sql.length - MOST, 4);
  }
  const open = withStatus(plan.findings, 'open');
  const withRoles = plan.roles.length > 1 || unique(open.map(({ role }) => role)).length > 1;
  howToAccept(sheet, routes(sheet, open, { most: MOST, withRoles }), plan.policyFile);
}

export function blockedText(plan: Plan, style: Style): string {
  const sheet = new Sheet(style);
  blockers(sheet, plan);
  return sheet.toString();
}
