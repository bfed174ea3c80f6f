// A table that the file does not name is either new or one whose line the user deleted. To tell which, the file ends
// with a fingerprint of each table that init has seen. Names are used, not OIDs, so that it holds for every copy of the
// database. A clash of fingerprints makes a new table look old, which leaves it closed.

import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { fill } from '../words.js';
import { lineEnding, WIDTH } from './yaml-text.js';

export interface Seen {
  /** Absent for a role that init did not write. */
  readonly template?: string;
  readonly present: ReadonlySet<string>;
  /** Left out or restricted, and since dropped. Should one return, it is not new. */
  readonly gone: ReadonlySet<string>;
}

export const fingerprint = (name: string): string => createHash('sha256').update(name).digest('base64').slice(0, 5);

const TITLE = '# For init --update: fingerprints of the tables seen so far, so that one you remove above stays out.';
const LINE = /^# (seen|gone) ([\w+/]{5}) ([\w-]+): ([\w+/ ]*)$/;
const NO_TEMPLATE = '-';

const isRecordLine = (line: string): boolean => line.trim() === TITLE || LINE.test(line.trim());

/** By the fingerprint of the role's name. Each line stands alone, so that a merge may keep both sides. */
export function readRecord(text: string): Map<string, Seen> {
  const record = new Map<string, { template?: string; present: Set<string>; gone: Set<string> }>();
  for (const line of text.split(/[\r\n]/)) {
    const [, kind, role, template, prints] = LINE.exec(line.trim()) ?? [];
    if (role === undefined || prints === undefined) continue;
    const seen = record.get(role) ?? { template: undefined, present: new Set(), gone: new Set() };
    if (template !== NO_TEMPLATE) seen.template = template;
    for (const print of prints.split(' ').filter(Boolean)) seen[kind === 'seen' ? 'present' : 'gone'].add(print);
    record.set(role, seen);
  }
  return record;
}

export const recordLines = (record: ReadonlyMap<string, Seen>): string[] => [
  TITLE,
  ...[...record].flatMap(([role, { template = NO_TEMPLATE, present, gone }]) => [
    ...fill([...present], `# seen ${role} ${template}: `, WIDTH),
    ...fill([...gone], `# gone ${role} ${template}: `, WIDTH),
  ]),
];

/** The text with this record in place of its old one, or else at its end. */
export function withRecord(text: string, record: ReadonlyMap<string, Seen>): string {
  if (isDeepStrictEqual(readRecord(text), record)) return text;
  const eol = lineEnding(text);
  const lines = text.split(/(?<=\n|\r(?!\n))/);
  const block = recordLines(record).join(eol) + eol;
  const first = lines.findIndex(isRecordLine);
  if (first < 0) return `${text}${/[\r\n]$/.test(text) ? '' : eol}${eol}${block}`;
  return lines.map((line, index) => (index === first ? block : isRecordLine(line) ? '' : line)).join('');
}
