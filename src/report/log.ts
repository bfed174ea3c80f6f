import type { LogReport } from '../commands/log.js';
import type { LogEntry } from '../mcp/log/entry.js';
import { printable } from '../quote.js';
import { count, list } from '../words.js';
import { inert } from './inert.js';
import type { Style } from './style.js';

/** "3 rows, cut, 12 ms", "42501, 2 ms". */
export const detailsOf = ({ code, rows, cut, ms }: LogEntry): string =>
  [code, rows !== undefined && count(rows, 'row'), cut && 'cut', `${ms} ms`].filter(Boolean).join(', ');

export const requestOf = ({ tool, sql, argument }: LogEntry): string =>
  (sql ?? `${tool} ${argument ?? ''}`).trim().replaceAll('\t', '  ');

/** The SQL is indented behind a bar, so that none of it can pass for an entry. */
export function logText({ entries }: LogReport, { paint }: Style): string {
  const lines = entries.flatMap((entry) => {
    const { time, role, database, person, client, outcome } = entry;
    const result = (outcome === 'ok' ? paint.green : paint.red)(printable(`${outcome} (${detailsOf(entry)})`));
    return [
      `${printable(time)}  ${result}  ${paint.dim(printable(`${role}@${database}  ${person}, ${client}`))}`,
      ...requestOf(entry)
        .split(/\r?\n/)
        .map((line) => `  | ${printable(line)}`),
    ];
  });
  return inert(lines.join('\n'));
}

export function verdictOf({ file, total, broken, torn, keptHeadAt, ok }: LogReport): string[] {
  const kept =
    keptHeadAt === null
      ? 'The log does not continue from the head that you gave: entries were removed or rewritten, or it is another log.'
      : `It continues from the head that you gave, which stands for its first ${count(keptHeadAt ?? 0, 'line')}.`;
  const limits =
    'The chain alone cannot show that the latest entries were removed, or that the whole log was rewritten. ' +
    'Keep the head hash where the agent cannot write, and give it as --head next time.';
  return [
    broken
      ? `${file}:${broken.line}  The chain is broken: ${broken.reason}.`
      : `The chain holds over ${count(total, 'call')} in ${file}.`,
    ...(torn.length > 0 ? [`No whole entry on line ${list(torn.map(String))}, as after a crash or a full disk.`] : []),
    ...(keptHeadAt !== undefined ? [kept] : ok ? [limits] : []),
  ].map(printable);
}
