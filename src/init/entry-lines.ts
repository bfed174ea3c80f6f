import { isTable } from '../access/lineage.js';
import { groupBy } from '../collections.js';
import { nameOf } from '../policy/name-index.js';
import { policyName } from '../policy/names.js';
import { fill } from '../words.js';
import type { Entry } from './survey.js';
import { comment, remarked, scalar, WIDTH } from './yaml-text.js';

/** What is left of a line under `read` or `hide`. */
const ROOM = WIDTH - 6;

/** One item of `read` or `hide`, or a comment among them. */
export interface Item {
  readonly lines: readonly string[];
  /** On one line and with no comment, for a list in brackets. Absent where `lines` is all comment. */
  readonly inline?: string;
}

export type Shape = 'map' | 'list';

const remark = (text: string): Item => ({ lines: comment(text, '# ', ROOM) });

const withheldText = ({ withheld }: Entry) =>
  [...groupBy(withheld, (each) => each.reason)]
    .map(([reason, group]) => `${group.map((each) => policyName(each.column)).join(', ')} (${reason})`)
    .join('; ');

function readItem(entry: Entry, shape: Shape): Item {
  const active = entry.status === 'read';
  const name = scalar(nameOf(entry.relation));
  const columns = entry.columns?.map((column) => scalar(policyName(column)));
  const settings = [...(entry.rows ? ['rows: all'] : []), ...(columns ? [`columns: [${columns.join(', ')}]`] : [])];
  const inline = settings.length > 0 ? `${name}: { ${settings.join(', ')} }` : shape === 'map' ? `${name}:` : name;
  const own = entry.status === 'unchosen' ? undefined : entry.reason;
  const note = active && entry.withheld.length > 0 ? `withheld: ${withheldText(entry)}` : own;
  const room = ROOM - (active ? 0 : 2) - (shape === 'list' ? 2 : 0);

  const items = columns?.map((column, index) => (index < columns.length - 1 ? `${column},` : `${column}]`));
  const oneLine = `  ${settings.at(-1)}`;
  const lines =
    !items || inline.length <= room
      ? remarked(inline, note, room)
      : [
          ...remarked(`${name}:`, note, room),
          ...(entry.rows ? ['  rows: all'] : []),
          ...(oneLine.length <= room ? [oneLine] : ['  columns: [', ...fill(items, '    ', room)]),
        ];
  const shaped = shape === 'map' ? lines : lines.map((line, index) => (index === 0 ? '- ' : '  ') + line);
  return active ? { lines: shaped, inline } : { lines: shaped.map((line) => `# ${line}`) };
}

const HEADINGS = {
  views: 'Views that show only what is readable anyway. One that is redefined stays readable: init --update rechecks.',
  rows: 'Left out for row security. "all" means every user\'s rows, whatever your policies say; or write a condition.',
  unsafe: 'Left out. Naming one of these overrides the check that it failed, so look at what it shows first.',
  ungrantable: 'Left out: the role that ran init cannot grant these.',
};

function headingOf({ status, reason, relation }: Entry): string {
  if (status === 'read') return isTable(relation) ? '' : HEADINGS.views;
  return status === 'unchosen' || status === 'hidden' ? `Left out: ${reason}.` : HEADINGS[status];
}

const ORDER: readonly Entry['status'][] = ['read', 'rows', 'unsafe', 'ungrantable', 'unchosen', 'hidden'];
const rank = ({ status, relation }: Entry) =>
  ORDER.indexOf(status) * 2 + Number(status === 'read' && !isTable(relation));

/** What is read comes first, and then what is not, under headings that say why. */
export function readItems(entries: readonly Entry[], shape: Shape): Item[] {
  const listed = entries.filter(({ status }) => status !== 'hidden').sort((a, b) => rank(a) - rank(b));
  return [...groupBy(listed, headingOf)].flatMap(([heading, group], index) => [
    ...(index > 0 ? [{ lines: [''] }] : []),
    ...(heading ? [remark(heading)] : []),
    ...group.map((entry) => readItem(entry, shape)),
  ]);
}

const hideItem = (inline: string, reason: string | undefined): Item => ({
  lines: remarked(`- ${inline}`, reason, ROOM),
  inline,
});

/**
 * Hiding a table, beyond not listing it, also blocks a named view that comes to use it. Dropping that table should not
 * stop a deploy, whereas a hidden column that is renamed would be readable, and so must.
 */
export const hideItems = (entries: readonly Pick<Entry, 'relation' | 'status' | 'reason' | 'hide'>[]): Item[] => [
  ...entries
    .filter(({ status }) => status === 'hidden')
    .map(({ relation, reason }) => hideItem(`{ optional: ${scalar(nameOf(relation))} }`, reason)),
  ...entries.flatMap(({ relation: { schema, name }, hide }) =>
    [...hide].map(([column, reason]) => hideItem(scalar(policyName(schema, name, column)), reason)),
  ),
];
