import { groupBy, unique } from '../collections.js';
import type { Finding } from '../plan/plan.js';
import { count } from '../words.js';

export const withStatus = (findings: readonly Finding[], status: Finding['status']): Finding[] =>
  findings.filter((finding) => finding.status === status);

export const listed = (findings: readonly Finding[], kind: Finding['class']): Finding[] =>
  withStatus(findings, 'listed').filter((finding) => finding.class === kind);

/** A route that several roles share is told once. */
export const byId = (findings: readonly Finding[]): (Finding & { readonly roles: string[] })[] =>
  [...groupBy(findings, ({ id }) => id).values()].map((group) => ({
    ...group[0],
    fix: unique(group.flatMap(({ fix }) => fix)),
    roles: unique(group.map(({ role }) => role)),
  }));

const PLAIN_YAML = /^[a-z](?:[\w.(), -]|:(?! ))*[\w)]$/;

/** What to put in the policy file. */
export const acceptYaml = (ids: readonly string[]): string =>
  [
    'accept:',
    ...ids.map(
      (id) => `  - finding: ${PLAIN_YAML.test(id) ? id : JSON.stringify(id)}\n    reason: SAY WHY THIS IS SAFE`,
    ),
  ].join('\n');

const BRIEFLY: Readonly<Record<string, string>> = {
  'residual:temp-tables': 'temporary tables',
  'residual:large-objects': 'large objects',
  'residual:wal-messages': 'WAL messages',
  'residual:advisory-locks': 'advisory locks',
  'residual:notify': 'NOTIFY',
  'residual:own-settings': 'changing its own password and settings',
  'residual:catalogs': 'reading the catalogs',
  'residual:table-locks': 'holding up ALTER TABLE',
  'residual:explain': 'counting filtered rows with EXPLAIN',
};

/** One sentence for each rule. */
export const sampled = (findings: readonly Finding[]): string[] =>
  [...groupBy(byId(findings), ({ rule }) => rule).values()].flatMap((group) =>
    group.length <= 3
      ? group.map(({ message }) => message)
      : `${group[0].message} (And ${count(group.length - 1, 'more', 'more')} of this kind.)`,
  );

/** The residuals in a few sentences, as they are nearly the same for every role. */
export function residualLines(findings: readonly Finding[]): string[] {
  const residuals = byId(listed(findings, 'residual'));
  const phrases = residuals.flatMap(({ id }) => BRIEFLY[id] ?? []);
  return [
    ...(phrases.length > 0 ? [`Open to it: ${phrases.join(', ')}.`] : []),
    ...sampled(residuals.filter(({ id }) => !BRIEFLY[id])),
  ];
}
