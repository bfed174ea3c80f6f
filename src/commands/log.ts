import type { Env } from '../connection/address.js';
import { causeOf } from '../connection/connection-error.js';
import { AgentroleError } from '../errors.js';
import { type LogEntry, logFile } from '../mcp/log/entry.js';
import { readLog, type Verification } from '../mcp/log/read-log.js';

export interface LogOptions {
  readonly logFile?: string;
  /** Only this role's calls. The chain is checked over all of them. */
  readonly role?: string;
  /** Only this many of the latest. By default, all. */
  readonly last?: number;
  /** A head hash from an earlier verification, which the log must still lead through. */
  readonly head?: string;
  /** Stands in for `process.env`. */
  readonly env?: Env;
}

export interface LogReport extends Verification {
  readonly file: string;
  /** Oldest first. */
  readonly entries: readonly LogEntry[];
  /** How many there are, before `last` is applied. */
  readonly total: number;
  /** The chain holds, and leads through `head` if one was given. */
  readonly ok: boolean;
}

/** Reads and verifies the log that `serve` keeps. */
export async function queryLog(options: LogOptions = {}): Promise<LogReport> {
  const { role, last = Infinity } = options;
  const file = logFile(options.logFile, options.env);
  const head = options.head?.trim().toLowerCase();
  if (head !== undefined && !/^[0-9a-f]{64}$/.test(head))
    throw new AgentroleError('--head takes the 64 hexadecimal digits that agentrole log --verify printed.');
  const entries: LogEntry[] = [];
  const trim = () => entries.splice(0, entries.length - last);
  let total = 0;
  const keep = (entry: LogEntry) => {
    if (role !== undefined && entry.role !== role) return;
    total++;
    if (entries.push(entry) > 2 * last) trim();
  };
  const verification = await readLog(file, keep, head).catch((error: unknown) => {
    if (error instanceof AgentroleError) throw error;
    const { code } = causeOf(error);
    throw new AgentroleError(
      code === 'ENOENT'
        ? `There is no query log at ${file}. agentrole serve starts one; --log-file names another.`
        : `Cannot read the query log ${file} (${code}).`,
    );
  });
  trim();
  return { file, entries, total, ...verification, ok: !verification.broken && verification.keptHeadAt !== null };
}
