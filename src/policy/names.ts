/** One part of a dotted name: the literal runs between its stars. A part with no star has one run. */
export type Part = readonly string[];

const PIECE = /"((?:[^"]|"")+)"|([^".*]+)|([.*])/y;

/** Undefined where a quote is left open or a part is empty. */
export function splitName(text: string): Part[] | undefined {
  const name = text.trim();
  const parts: Part[] = [];
  let runs: string[] = [];
  let run = '';
  PIECE.lastIndex = 0;
  while (PIECE.lastIndex < name.length) {
    const piece = PIECE.exec(name);
    if (!piece) return undefined;
    const [, quoted, bare, mark] = piece;
    if (!mark) {
      run += quoted?.replaceAll('""', '"') ?? bare?.trim();
      continue;
    }
    runs.push(run);
    run = '';
    if (mark === '*') continue;
    parts.push(runs);
    runs = [];
  }
  parts.push([...runs, run]);
  return parts.some((part) => literalOf(part) === '') ? undefined : parts;
}

export const literalOf = (part: Part): string | undefined => (part.length === 1 ? part[0] : undefined);

export const fold = (name: string): string => name.toLowerCase().normalize();

/** Not a regular expression, which could backtrack for ever on a pattern with many stars. */
export function matchesPart(part: Part, name: string): boolean {
  const first = part[0] ?? '';
  if (part.length === 1) return name === first;
  const last = part.at(-1) ?? '';
  if (!name.startsWith(first) || !name.endsWith(last)) return false;
  let from = first.length;
  for (let n = 1; n < part.length - 1; n++) {
    const run = part[n] ?? '';
    const found = name.indexOf(run, from);
    if (found < 0) return false;
    from = found + run.length;
  }
  return from <= name.length - last.length;
}

/** A name as the policy spells it. Quoting the result as a YAML scalar is left to the YAML writer. */
export const policyName = (...parts: string[]): string =>
  parts.map((part) => (/[".*]|^\s|\s$/.test(part) ? `"${part.replaceAll('"', '""')}"` : part)).join('.');

export const spell = (parts: readonly Part[]): string =>
  parts.map((part) => part.map((run) => policyName(run)).join('*')).join('.');

/** A column stands alone, so a dot in it is part of its name. */
export function columnName(text: string): string {
  const [only, ...rest] = splitName(text) ?? [];
  return (only && rest.length === 0 ? literalOf(only) : undefined) ?? text;
}

export function nameProblem(text: string, under: 'read' | 'hide'): string | undefined {
  if (text.length > 1000) return 'a name is over the limit of 1,000 characters. Give each name on its own.';
  const parts = splitName(text);
  if (!parts) return `"${text}" has an empty part or an open double quote. Write schema.table, or schema.* for all.`;
  if (parts.length > 2 && /^[^"]*\.[^"]*,[^"]*\./.test(text))
    return `"${text}" looks like several names. Give each on its own.`;
  if (parts.length > 3) return `"${text}" has too many parts. Put double quotes round a part that holds a dot.`;
  if (under === 'hide' || parts.length < 3) return undefined;
  return `"${text}" names a column. In the policy file, write ${spell(parts.slice(0, 2))}: { columns: [${spell(parts.slice(2))}] }`;
}

export function columnProblem(text: string): string | undefined {
  if (text.trim() === '') return 'a column name is empty.';
  if (!splitName(text)?.some((part) => part.length > 1)) return undefined;
  return `"${text}" is a pattern. Name each column; only read and hide take patterns.`;
}

export function roleNameProblem(name: string): string | undefined {
  if (name.trim() === '') return 'a role needs a name, such as agent_reader.';
  if (Buffer.byteLength(name) > 63) return `the role name "${name}" is over Postgres's limit of 63 bytes. Shorten it.`;
  if (/^(pg_|public$|none$)/i.test(name)) return `Postgres reserves the role name "${name}". Choose another.`;
  if (/\p{Cc}/u.test(name)) return `the role name "${name}" holds a control character. Remove it.`;
  return undefined;
}
