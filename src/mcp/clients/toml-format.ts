// No TOML library keeps comments, so the text is edited, and the caller parses the result to confirm the edit.

import { parse, stringify, TomlError } from 'smol-toml';
import { isRecord } from '../../collections.js';
import { type FileFormat, lineEndOf } from './file-format.js';
import type { Entry } from './profiles.js';

const assignment = (field: string, value: unknown): string =>
  isRecord(value)
    ? `${field} = { ${Object.entries(value)
        .map(([name, each]) => assignment(name, each))
        .join(', ')} }`
    : stringify({ [field]: value }).trim();

const table = (key: string, name: string, entry: Entry) =>
  [stringify({ [key]: { [name]: {} } }).trim(), ...Object.entries(entry).map((pair) => assignment(...pair)), ''].join(
    '\n',
  );

function parsed(text: string): Entry | undefined {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

/** Where the assignment that starts here ends, before any comment. */
function endOfAssignment(text: string, start: number): number {
  const rest = text.slice(start);
  const end = [...rest.matchAll(/[ \t]*(#|\r?\n|$)/g)].find(({ index }) => parsed(rest.slice(0, index)));
  return start + (end?.index ?? 0);
}

export const format: FileFormat = {
  parse(text) {
    try {
      return parse(text, { integersAsBigInt: 'asNeeded' });
    } catch (error) {
      throw new SyntaxError(`${error instanceof TomlError ? `line ${error.line}` : 'it'} is not valid TOML`);
    }
  },
  print: (key, servers) =>
    Object.entries(servers)
      .map(([name, entry]) => table(key, name, entry))
      .join('\n'),
  add(text, key, name, entry) {
    const gap = text === '' ? '' : text.endsWith('\n') ? '\n' : '\n\n';
    return text + (gap + table(key, name, entry)).replaceAll('\n', lineEndOf(text));
  },
  set(text, key, name, field, value) {
    const headers = [...text.matchAll(/^[ \t]*\[.*/gm)];
    const wanted = JSON.stringify({ [key]: { [name]: {} } });
    const at = headers.findIndex(([line]) => JSON.stringify(parsed(line)) === wanted);
    const header = headers[at];
    if (!header) return text;
    const body = header.index + header[0].length;
    const old = new RegExp(`(?<=^[ \\t]*)["']?${field}["']?[ \\t]*=`, 'm').exec(
      text.slice(body, headers[at + 1]?.index),
    );
    if (!old) return text.slice(0, body) + lineEndOf(text) + assignment(field, value) + text.slice(body);
    const start = body + old.index;
    return text.slice(0, start) + assignment(field, value) + text.slice(endOfAssignment(text, start));
  },
};
