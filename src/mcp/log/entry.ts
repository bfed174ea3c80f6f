// A line of the log, and the chain over the lines.
//
// The chain's hash after a line is the SHA-256 of the hash before it and the line. An entry records how many bytes of
// the file its writer had seen, and the chain's hash at that point. Two servers that append at once record the same
// point, and the next entry covers both, so no lock is needed and none can be left behind.

import { createHash } from 'node:crypto';
import { join, resolve } from 'node:path';
import type { Env } from '../../connection/address.js';
import { configDir } from '../../connection/store.js';
import { AgentroleError } from '../../errors.js';

export type Outcome = 'ok' | 'refused' | 'blocked' | 'error' | 'timeout' | 'cancelled';

/** One tool call. Nothing here comes from a result, and no error's text does either, as it can quote a value. */
export interface CallRecord {
  /** When the call arrived. ISO 8601, UTC. */
  readonly time: string;
  readonly role: string;
  /** `host:port/database`. */
  readonly database: string;
  readonly person: string;
  readonly client: string;
  readonly tool: string;
  readonly sql?: string;
  /** The table or search text given to another tool than `query`. */
  readonly argument?: string;
  readonly outcome: Outcome;
  /** The SQLSTATE, or a word of ours. */
  readonly code?: string;
  readonly rows?: number;
  readonly cut?: boolean;
  readonly ms: number;
}

export interface ChainPoint {
  readonly offset: number;
  readonly chain: string;
}

export interface LogEntry extends CallRecord, ChainPoint {
  readonly v: number;
  /** Of the entry's own text. */
  readonly hash: string;
}

const VERSION = 1;
export const NEWLINE = 10;
export const START: ChainPoint = { offset: 0, chain: '0'.repeat(64) };

export const logFile = (file: string | undefined, env: Env = process.env): string =>
  resolve(file ?? (env.AGENTROLE_LOG_FILE || join(configDir(env), 'query-log.jsonl')));

const sha256 = (...parts: readonly (string | Buffer)[]) =>
  parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');

/** `line` includes its line break. */
export const advance = ({ offset, chain }: ChainPoint, line: Buffer): ChainPoint => ({
  offset: offset + line.length,
  chain: sha256(chain, line),
});

/** The complete lines, each with its line break. */
export function linesOf(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  for (let start = 0, end = bytes.indexOf(NEWLINE); end >= 0; start = end + 1, end = bytes.indexOf(NEWLINE, start))
    lines.push(bytes.subarray(start, end + 1));
  return lines;
}

export function formatEntry(record: CallRecord, { offset, chain }: ChainPoint): string {
  const open = JSON.stringify({ v: VERSION, ...record, offset, chain }).slice(0, -1);
  return `${open},"hash":"${sha256(open)}"}\n`;
}

function parsed(text: string): Partial<LogEntry> {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

/** Undefined for what is no entry, such as the remains of a write that was cut short. */
export function parseEntry(line: Buffer, file: string): { entry: LogEntry; intact: boolean } | undefined {
  const whole = line.toString('utf8');
  // An entry can follow such remains on their line. Inside a JSON string these quotes would be escaped.
  const text = whole.slice(Math.max(whole.lastIndexOf('{"v":'), 0));
  const entry = parsed(text);
  if (Number(entry.v) > VERSION)
    throw new AgentroleError(`${file} was written by a newer agentrole. Upgrade to use it.`);
  const {
    time,
    role,
    database,
    person,
    client,
    tool,
    outcome,
    chain,
    hash,
    sql = '',
    argument = '',
    code = '',
  } = entry;
  const texts = [time, role, database, person, client, tool, outcome, chain, hash, sql, argument, code];
  const counts = [entry.offset, entry.ms, entry.rows ?? 0];
  if (!texts.every((each) => typeof each === 'string')) return undefined;
  if (!counts.every((each) => Number.isSafeInteger(each) && Number(each) >= 0)) return undefined;
  const open = text.slice(0, text.lastIndexOf(',"hash":'));
  return { entry: entry as LogEntry, intact: text === `${open},"hash":"${sha256(open)}"}\n` };
}
