// What the commands that change something say once they are done.

import { type LoginTest, passed } from '../apply/login-test.js';
import type { PasswordOutcome } from '../apply/role-password.js';
import type { ApplyResult } from '../commands/apply.js';
import type { SwitchResult } from '../commands/disable.js';
import type { RotateResult } from '../commands/rotate.js';
import { type Plan, statementsOf } from '../plan/plan.js';
import { ident } from '../quote.js';
import { count } from '../words.js';
import { remarks } from './decisions-text.js';
import { more } from './findings-text.js';
import { failureText, loginSummary } from './phrases.js';
import { nothingToDo } from './plan-text.js';
import { Sheet } from './sheet.js';
import type { Style } from './style.js';
import { NO_POLICY_FILE } from './verdicts.js';

export function loginResult(sheet: Sheet, login: LoginTest, indent: number): void {
  sheet.text(loginSummary(login), indent, !passed(login) ? 'red' : login.kind === 'skipped' ? 'yellow' : 'plain');
  const failures = login.kind === 'tried' ? login.trial.failures : [];
  for (const failure of failures.slice(0, 10)) sheet.code(failureText(failure), indent + 2);
  more(sheet, failures.length - 10, indent + 2);
}

const whereItIs = ({ file, from }: PasswordOutcome) =>
  file ? `was generated and saved in ${file}` : `is the one from ${from}`;

export function appliedText({ plan, outcome, passwords, logins, ok }: ApplyResult, style: Style): string {
  const sheet = new Sheet(style);
  if (outcome === 'unchanged') {
    remarks(sheet, { warnings: plan.warnings });
    sheet.heading(nothingToDo(plan), 'green');
    if (plan.policyFile === undefined) sheet.text(NO_POLICY_FILE);
    return sheet.toString();
  }
  const applied = `Applied ${count(statementsOf(plan).length, 'statement')}`;
  sheet.heading(ok ? `${applied}.` : `${applied}, but the login test failed.`, ok ? 'green' : 'red');
  for (const password of passwords) sheet.text(`${ident(password.role)}'s password ${whereItIs(password)}.`, 2);
  for (const login of logins) loginResult(sheet, login, 2);
  return sheet.toString();
}

export function removedText(plan: Plan, style: Style): string {
  const sheet = new Sheet(style);
  if (plan.intent === 'detach') sheet.text('Detached. Run your migration, then agentrole apply.', 0, 'green');
  for (const { name, action } of plan.roles) {
    if (action === 'drop') sheet.text(`Dropped ${ident(name)}.`, 0, 'green');
    if (action === 'release') sheet.text(`Took ${ident(name)} out of this database.`, 0, 'green');
  }
  return sheet.toString() || 'Undid the shared changes that no managed role needs any more.\n';
}

export function rotatedText({ roles }: RotateResult, style: Style): string {
  const sheet = new Sheet(style);
  for (const role of roles) {
    sheet.text(`${ident(role.role)}'s new password ${whereItIs(role)}.`, 0, 'green');
    if (role.login === true) sheet.text('Logged in with it.', 2);
    else if (role.login) sheet.text(`It is set, but logging in with it failed: ${role.login.error}`, 2, 'red');
    else sheet.text('It was not tried, as the role cannot log in at present.', 2);
  }
  return sheet.toString();
}

export function switchedText({ roles }: SwitchResult, state: 'disabled' | 'enabled', style: Style): string {
  const sheet = new Sheet(style);
  for (const { name, changed, sessionsEnded } of roles) {
    const effect =
      state === 'enabled' ? 'It can log in.' : `It cannot log in; ended ${count(sessionsEnded, 'session')}.`;
    sheet.text(`${ident(name)} ${changed ? `is ${state}` : `was ${state} already`}. ${effect}`, 0, 'green');
  }
  return sheet.toString();
}
