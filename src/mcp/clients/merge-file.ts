import { readFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../collections.js';
import { causeOf } from '../../connection/connection-error.js';
import { AgentroleError } from '../../errors.js';
import { replaceFile } from '../../replace-file.js';
import type { FileFormat, Servers } from './file-format.js';
import type { Entry } from './profiles.js';

export interface Merged {
  readonly added: readonly string[];
  readonly updated: readonly string[];
  /** The file's other servers. */
  readonly others: Entry;
}

const BOM = '\ufeff';
const URL_FIELDS = ['url', 'httpUrl', 'serverUrl'];

// Parsers differ in the prototypes of what they return.
const same = (a: unknown, b: unknown) => isDeepStrictEqual(structuredClone(a), structuredClone(b));

const serveArguments = ({ args }: Entry): unknown[] | undefined =>
  Array.isArray(args) && args.includes('serve') ? args.slice(args.indexOf('serve') + 1) : undefined;

/** What the user added to an entry of ours stays: fields, variables, headers and flags. */
function combined(old: Entry, entry: Entry): Entry {
  const fields = Object.entries(entry).map(([field, value]) => {
    const before = old[field];
    if (isRecord(value) && isRecord(before)) return [field, { ...before, ...value }];
    if (!Array.isArray(value) || !Array.isArray(before)) return [field, value];
    if (field !== 'args') return [field, [...new Set([...before, ...value])]];
    const flags = (serveArguments(old) ?? []).filter(
      (word, index, all) => !String(word).startsWith('--connection') && all[index - 1] !== '--connection',
    );
    return [field, [...value, ...flags]];
  });
  return { ...old, ...Object.fromEntries(fields) };
}

const sameKind = (old: Entry, entry: Entry) =>
  'command' in entry ? serveArguments(old) !== undefined : URL_FIELDS.some((field) => field in old && field in entry);

async function readText(file: string): Promise<string> {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(await readFile(file));
  } catch (error) {
    const { code } = causeOf(error);
    if (code === 'ENOENT') return '';
    throw new SyntaxError(error instanceof TypeError ? 'it is not UTF-8' : `it cannot be read (${code})`);
  }
}

/** `claude mcp add` puts a server here by default: in the user's file, under the project's folder. */
const projectServers = ({ projects }: Entry, key: string): [string, unknown][] =>
  Object.entries(isRecord(projects) ? projects : {}).flatMap(([folder, project]) =>
    Object.entries(isRecord(project) && isRecord(project[key]) ? project[key] : {}).map(
      ([name, entry]): [string, unknown] => [`${name} (project ${folder})`, entry],
    ),
  );

function edit(original: string, format: FileFormat, key: string, servers: Servers) {
  const settings = format.parse(original);
  const existing = isRecord(settings) ? (settings[key] === undefined ? {} : settings[key]) : undefined;
  if (!isRecord(settings) || !isRecord(existing)) throw new SyntaxError(`"${key}" is not a map of servers there`);
  let text = original;
  const [added, updated, expected] = [[] as string[], [] as string[], { ...existing }];
  for (const [name, entry] of Object.entries(servers)) {
    const old = existing[name];
    if (old === undefined) {
      text = format.add(text, key, name, entry);
      expected[name] = entry;
      added.push(name);
      continue;
    }
    if (!isRecord(old) || !sameKind(old, entry))
      throw new SyntaxError(`another kind of server is named "${name}" there`);
    const next = combined(old, entry);
    const changes = Object.entries(next).filter(([field, value]) => !same(value, old[field]));
    for (const [field, value] of changes) text = format.set(text, key, name, field, value);
    expected[name] = next;
    if (changes.length > 0) updated.push(name);
  }
  let confirmed = false;
  try {
    confirmed = same(format.parse(text), { ...settings, [key]: expected });
  } catch {
    // The fault is in the edit, so the parser's line number would mislead.
  }
  if (!confirmed) throw new SyntaxError('its servers are laid out in a way that agentrole cannot edit');
  const others = Object.fromEntries([
    ...Object.entries(existing).filter(([name]) => !Object.hasOwn(servers, name)),
    ...projectServers(settings, key),
  ]);
  return { text, added, updated, others };
}

/** Either the file gains these servers and is otherwise as it was, or it is left alone. */
export async function mergeIntoFile(file: string, format: FileFormat, key: string, servers: Servers): Promise<Merged> {
  try {
    const original = await readText(file);
    const mark = original.startsWith(BOM) ? BOM : '';
    const { text, ...merged } = edit(original.slice(mark.length), format, key, servers);
    if (mark + text !== original) await replaceFile(file, mark + text);
    return merged;
  } catch (error) {
    const reason = error instanceof SyntaxError ? error.message : `it cannot be written (${causeOf(error).code})`;
    throw new AgentroleError(`${file} was left as it is: ${reason}. Fix that, or drop --write and paste the entries.`);
  }
}
