import { passed } from '../apply/login-test.js';
import type { CheckReport, RoleCheck } from '../commands/check.js';
import { formatDiagnostic } from '../policy/policy-error.js';
import { ident } from '../quote.js';
import { accessMapHtml } from './access-map-html.js';
import { type Html, html } from './html-page.js';
import { failureText, loginSummary, names } from './phrases.js';
import { group, openRoutes, otherFindings, reviewPage, sqlBlock } from './review-html.js';
import { checkVerdict, DRIFT_KINDS, DRIFT_TITLES } from './verdicts.js';

function tried({ login }: RoleCheck): Html {
  const [tone, word] =
    login.kind === 'skipped' ? ['warn', 'not tried'] : passed(login) ? ['good', 'passed'] : ['bad', 'failed'];
  const failures = login.kind === 'tried' ? login.trial.failures : [];
  return html`<div class="card group plain"><p><span class="tag ${tone}">${word}</span> ${loginSummary(login)}</p></div>
${group('Attempts that went the wrong way', 'bad', failures.map(failureText))}`;
}

export function checkHtml(report: CheckReport, at = new Date()): string {
  const { roles, warnings, target, ok } = report;
  const findings = roles.flatMap((role) => role.findings);
  const drift = DRIFT_KINDS.map((kind) => {
    const items = roles.flatMap(({ name, drift }) =>
      drift
        .filter((each) => each.kind === kind)
        .map(({ message, sql }) => html`<p><b>${ident(name)}</b>: ${message}</p>${sqlBlock([sql])}`),
    );
    return group(DRIFT_TITLES[kind], kind === 'wider' ? 'bad' : 'warn', items);
  });
  const subject = names(
    roles.map(({ name }) => name),
    4,
  );
  return reviewPage({ command: 'check', subject, target, ok, at, ...checkVerdict(report) }, [
    accessMapHtml(roles),
    html`<h2 id="findings">Findings, from the catalog</h2>`,
    openRoutes(findings, true),
    drift,
    group('Warnings about the policy', 'warn', warnings.map(formatDiagnostic)),
    otherFindings(findings),
    html`<h2>Tried by logging in</h2>`,
    roles.map(tried),
  ]);
}
