import { groupBy } from '../collections.js';
import type { Finding } from '../plan/plan.js';
import { formatDiagnostic } from '../policy/policy-error.js';
import { acceptYaml, byId, listed, residualLines, withStatus } from './findings.js';
import { names, number } from './phrases.js';
import type { Sheet } from './sheet.js';

export function more(sheet: Sheet, left: number, indent: number, what = 'more'): void {
  if (left > 0) sheet.text(`... and ${number(left)} ${what}; --format json lists them all.`, indent, 'dim');
}

/** Each route with its fix, and at most `most` of one rule. Returns the ids that it showed. */
export function routes(sheet: Sheet, findings: readonly Finding[], { most = 10, indent = 2, withRoles = false } = {}) {
  return [...groupBy(byId(findings), ({ rule }) => rule)].flatMap(([rule, group]) => {
    const shown = group.slice(0, most);
    for (const { id, roles, message, at, fix, fixBy, advice } of shown) {
      sheet.code(withRoles ? `${id}  (for ${names(roles)})` : id, indent, 'red');
      sheet.text(formatDiagnostic({ at, message }), indent + 2);
      if (fix.length > 0) sheet.text(fixBy ? `To close it, have ${fixBy} run:` : 'To close it:', indent + 2);
      for (const sql of fix) sheet.code(`${sql};`, indent + 4, 'cyan');
      if (advice) sheet.text(advice, indent + 2);
    }
    more(sheet, group.length - shown.length, indent, `more ${rule} findings`);
    return shown.map(({ id }) => id);
  });
}

export function howToAccept(sheet: Sheet, ids: readonly string[], policyFile = 'agentrole.yaml'): void {
  if (ids.length === 0) return;
  sheet.gap().text(`To leave ${ids.length === 1 ? 'it' : 'any of them'} open on purpose, add to ${policyFile}:`);
  sheet.gap().code(acceptYaml(ids), 0, 'cyan');
}

function some(sheet: Sheet, title: string, findings: readonly Finding[], text: (finding: Finding) => string): void {
  const distinct = byId(findings);
  if (distinct.length > 0) sheet.heading(title);
  for (const finding of distinct.slice(0, 10)) sheet.code(finding.id, 2, 'yellow').text(text(finding), 4);
  more(sheet, distinct.length - 10, 2);
}

/** What fails nothing and should still be known. */
export function leftOpen(sheet: Sheet, findings: readonly Finding[]): void {
  const residuals = residualLines(findings);
  if (residuals.length > 0) sheet.heading('Residual: what the role can still do');
  for (const line of residuals) sheet.text(line, 2, 'dim');
  some(sheet, 'Accepted, and so left open', withStatus(findings, 'accepted'), ({ message, reason }) =>
    reason ? `${message} Reason: ${reason.trim()}` : message,
  );
  some(sheet, 'Undecided: agentrole could not tell', listed(findings, 'undecided'), ({ message }) => message);
}
