import type { CheckReport, RoleCheck } from '../commands/check.js';
import { failureText, loginSummary, oneLine } from './phrases.js';
import { type Alert, findingAlerts, type SarifContext, sarif } from './sarif.js';
import { DRIFT_TITLES } from './verdicts.js';

function roleAlerts({ name: role, at, drift, findings, login }: RoleCheck): Alert[] {
  const tried = { rule: 'login-test', title: 'Logging in as the role went wrong', level: 'error', role, at } as const;
  const failures = login.kind === 'tried' ? login.trial.failures : [];
  return [
    ...findingAlerts(findings, at),
    ...drift.map(
      ({ kind, message, sql, at: entry }): Alert => ({
        rule: `drift-${kind}`,
        title: DRIFT_TITLES[kind],
        level: kind === 'wider' ? 'error' : 'warning',
        role,
        object: sql,
        message: `${message} agentrole apply would run: ${oneLine(sql)};`,
        at: entry ?? at,
      }),
    ),
    ...failures.map((failure) => ({ ...tried, object: failure.sql, message: failureText(failure) })),
    ...(login.kind === 'failed' ? [{ ...tried, object: '', message: loginSummary(login) }] : []),
  ];
}

export function checkSarif({ roles, warnings, target, policyFile }: CheckReport, context: SarifContext): string {
  const aboutPolicy = warnings.map(
    ({ message, at, drift }): Alert => ({
      rule: drift ? 'policy-missing-name' : 'policy-warning',
      title: drift ? 'The policy names something that the database lacks' : 'The policy needs attention',
      level: drift ? 'warning' : 'note',
      object: message,
      message,
      at,
    }),
  );
  return sarif([...roles.flatMap(roleAlerts), ...aboutPolicy], target, { ...context, policyFile });
}
