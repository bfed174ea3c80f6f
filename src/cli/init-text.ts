import { groupBy, unique } from '../collections.js';
import type { InitResult } from '../commands/init.js';
import type { InitRole } from '../init/interview.js';
import { isBlocked, type Plan } from '../plan/plan.js';
import { formatDiagnostic } from '../policy/policy-error.js';
import { ident, printable, shellWord } from '../quote.js';
import { inert } from '../report/inert.js';
import type { Style } from '../report/style.js';
import { count, list } from '../words.js';
import type { InitFlags } from './init.js';

const WHY = {
  hidden: 'Hidden',
  rows: "Commented out for row security (--rows all reads every user's rows)",
  unsafe: 'Commented out as unsafe (the file says why)',
  ungrantable: 'Commented out, as this admin cannot grant them',
};

const some = (names: readonly string[]) => list(names, 4);
const line = (label: string, names: readonly string[]) => (names.length > 0 ? [`  ${label}: ${some(names)}`] : []);

export function roleLines({ name, added, leftOut, withheld, removed }: InitRole, updating: boolean): string[] {
  const groups = groupBy(leftOut, ({ why, reason }) => (why === 'unchosen' ? `Commented out (${reason})` : WHY[why]));
  return [
    `${ident(name)} ${updating ? 'gains' : 'will read'} ${count(added.length, 'table or view', 'tables and views')}.`,
    ...line('Added', updating ? added : []),
    ...line('Removed, as they no longer exist', removed),
    ...line(
      `Withheld, ${count(withheld.length, 'column')}`,
      withheld.map(({ column }) => column),
    ),
    ...[...groups].flatMap(([label, group]) =>
      line(
        label,
        group.map(({ table }) => table),
      ),
    ),
  ];
}

function sampleLines({ sample }: InitResult): string[] {
  if (!sample) return [];
  return [
    `Sampled ${count(sample.tested, 'table')}, and found what looks like credentials in ${count(sample.found.length, 'column')}.`,
    ...line(
      'Found in',
      sample.found.map(({ column }) => column),
    ),
    // In full, since nothing else says which tables went untested.
    ...[...groupBy(sample.untested, ({ reason }) => reason)].map(
      ([reason, group]) => `  Not sampled (${reason}): ${group.map(({ table }) => table).join(', ')}`,
    ),
  ];
}

const MOST_SQL = 5;

function sqlLines(sql: readonly string[]): string[] {
  const rest = sql.length > MOST_SQL ? [`    -- and ${sql.length - MOST_SQL} more, which agentrole plan shows`] : [];
  return [...sql.slice(0, MOST_SQL).map((each) => `    ${each};`), ...rest];
}

function blockedLines({ blockers, findings }: Plan): string[] {
  const open = [...groupBy(findings, ({ id, status }) => `${status} ${id}`).values()].flatMap(([first]) =>
    first.status === 'open' ? first : [],
  );
  return [
    ...blockers.flatMap(({ message, sql = [] }) => [`  ${message}`, ...sqlLines(sql)]),
    ...open.flatMap(({ id, message, advice, fix, fixBy }) => [
      `  ${id}`,
      `    ${[message, advice].filter(Boolean).join(' ')}`,
      ...(fix.length > 0 ? [`    To fix it${fixBy ? `, have ${fixBy} run` : ', run'}:`, ...sqlLines(fix)] : []),
    ]),
    ...(open.length > 0 ? ['  A finding that you cannot fix can go under accept, with your reason.'] : []),
  ];
}

function nextStep({ file, outcome, plan, roles }: InitResult, flags: InitFlags): string {
  const config = flags.config === undefined ? '' : ` --config ${shellWord(file)}`;
  const adopt = plan?.roles.some(({ action }) => action === 'adopt') ? ' --adopt' : '';
  const db = flags.db === undefined ? '' : ' (with the same --db)';
  const rows = outcome === 'written' && roles.some(({ leftOut }) => leftOut.some(({ why }) => why === 'rows'));
  const first = !plan
    ? `uncomment the tables to read${rows ? ' (or run init again with --force --rows all)' : ''}, then run`
    : isBlocked(plan)
      ? 'settle what blocks, then run'
      : `review ${file}, then run`;
  return `Next: ${first}${db}: agentrole plan${config}${adopt}`;
}

export function initText(result: InitResult, flags: InitFlags, { paint }: Style): string {
  const { file, outcome, roles, plan, notes } = result;
  if (outcome === 'declined') return printable(`${file} was left as it is.`);
  const plain = (lines: readonly string[]) => lines.map(printable);
  const closing = unique(plan?.findings.flatMap(({ id, status }) => (status === 'closing' ? id : [])) ?? []);
  const headline = { written: `Wrote ${file}.`, updated: `Updated ${file}.`, unchanged: `${file} is up to date.` };
  const sections = [
    [
      paint.bold(printable(headline[outcome])),
      ...plain(outcome === 'unchanged' ? [] : roles.flatMap((role) => roleLines(role, outcome === 'updated'))),
    ],
    plain(sampleLines(result)),
    plain([
      ...notes,
      ...(plan?.warnings.map(formatDiagnostic) ?? []),
      ...(closing.length > 0
        ? [`apply will also close ${count(closing.length, 'route')} that PUBLIC has to your data; plan shows how.`]
        : []),
    ]),
    plan && isBlocked(plan) ? [paint.red('apply would be blocked:'), ...plain(blockedLines(plan))] : [],
    [printable(nextStep(result, flags))],
  ];
  return inert(sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n'));
}
