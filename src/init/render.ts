import type { Finding } from '../plan/plan.js';
import { nameOf } from '../policy/name-index.js';
import type { RolePolicy } from '../policy/policy.js';
import { hideItems, type Item, readItems } from './entry-lines.js';
import { fingerprint, recordLines } from './record.js';
import type { Entry } from './survey.js';
import type { Template } from './templates.js';
import { comment, indented, scalar, verbatimComment } from './yaml-text.js';

const duration = (ms: number) => (ms % 60_000 === 0 ? `${ms / 60_000}min` : `${ms / 1000}s`);

const ALL_ROWS = '"rows: all" means every user\'s rows, whatever your policies say. To narrow it, write a condition.';

const linesOf = (items: readonly Item[]) =>
  indented(
    items.flatMap((item) => item.lines),
    6,
  );

/** The reason is left empty, so that the entry is refused until someone has written one. */
function acceptLines(findings: readonly Finding[]): string[] {
  if (findings.length === 0) return [];
  return [
    '# apply is blocked until each of these is fixed, or accepted with a reason.',
    '# accept:',
    ...findings.flatMap(({ id, message, fix, fixBy, advice }) => [
      ...comment([message, advice].filter(Boolean).join(' '), '#   # '),
      ...(fix.length > 0 ? comment(`To fix it${fixBy ? `, have ${fixBy} run` : ', run'}:`, '#   # ') : []),
      ...fix.map((sql) => verbatimComment(`${sql};`, '#   #   ')),
      `#   - finding: ${scalar(id)}`,
      '#     reason:',
    ]),
    '',
  ];
}

export function renderPolicy(
  role: RolePolicy,
  template: Template,
  entries: readonly Entry[],
  findings: readonly Finding[] = [],
): string {
  const { connections, statementTimeout } = role.limits;
  const hide = hideItems(entries);
  const personal = role.withhold.includes('personal');
  const everyRow = entries.some(({ status, rows }) => status === 'read' && rows);
  const present = new Set(entries.map(({ relation }) => fingerprint(nameOf(relation))));
  const caveat = template.noText
    ? 'Instructions for an agent can hide in any text that outsiders write, even by way of your application. Add a text ' +
      'column only if your own code chooses its every value.'
    : 'Withholding goes by names, types and comments, and cannot see into free text or JSON. To be sure of a table, ' +
      'list its columns: { columns: [id, status] }';
  return [
    '# What an AI agent may read. Whatever is not listed here stays closed.',
    '# After an edit or a migration, run agentrole plan, then agentrole apply. agentrole init --update adds new tables.',
    'version: 1',
    'roles:',
    ...indented(comment(`From the ${template.name} template.`), 2),
    `  ${scalar(role.name)}:`,
    ...comment(caveat, '    # '),
    `    withhold: [${role.withhold.join(', ')}]${personal ? '' : ' # add personal for names, emails, addresses and the like'}`,
    `    limits: { connections: ${connections}, statementTimeout: ${duration(statementTimeout)} }`,
    '',
    ...(everyRow ? comment(ALL_ROWS, '    # ') : []),
    '    read:',
    ...linesOf(readItems(entries, 'map')),
    ...(hide.length > 0
      ? ['', '    # Wins over read. An optional name may be dropped from the database.', '    hide:']
      : []),
    ...linesOf(hide),
    '',
    ...acceptLines(findings),
    ...recordLines(new Map([[fingerprint(role.name), { template: template.name, present, gone: new Set<string>() }]])),
    '',
  ].join('\n');
}
