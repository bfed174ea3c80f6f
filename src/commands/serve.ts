import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeAddress, type Env } from '../connection/address.js';
import { ConnectionError } from '../connection/connection-error.js';
import { QueryError } from '../connection/session.js';
import { AgentroleError } from '../errors.js';
import { AgentLogin } from '../mcp/database/agent-login.js';
import { inspectionNotes, refuseIfUnfit } from '../mcp/database/inspection.js';
import { Gateway } from '../mcp/gateway.js';
import { logFile } from '../mcp/log/entry.js';
import { QueryLog } from '../mcp/log/query-log.js';
import { count } from '../words.js';

export interface ServeOptions {
  /** A saved connection's name. By default `AGENTROLE_AGENT_URL`, else the only one saved. */
  readonly connection?: string;
  readonly maxRows?: number;
  readonly maxBytes?: number;
  /** Milliseconds between checks for open routes. */
  readonly recheck?: number;
  /** Milliseconds before an unused connection is closed. */
  readonly idleTimeout?: number;
  readonly logFile?: string;
  /** Stands in for `process.env`. */
  readonly env?: Env;
  readonly input?: Readable;
  readonly output?: Writable;
  /** Stops the server, as the end of its input does. */
  readonly signal?: AbortSignal;
  readonly onNote?: (note: string) => void;
}

/** Clients give up on a server that takes about ten seconds to start. */
const START_PATIENCE = 5000;

function within(flag: string, value: number, least: number, most: number, unit: string): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new AgentroleError(`${flag} takes a whole number, from ${least} to ${count(most, unit)}.`);
}

/** The network, a server that is starting or full, or a lost connection: nothing that the user typed wrongly. */
const mayPass = (error: unknown): error is Error =>
  error instanceof QueryError ||
  (error instanceof ConnectionError && !error.wrongPassword && /^(E(?!RR_)[A-Z_]+$|08|53|57)/.test(error.code));

async function checkAtStart(gateway: Gateway): Promise<string[]> {
  const later = 'The role will be checked before the first call.';
  try {
    const inspection = await Promise.race([gateway.watch.current(), sleep(START_PATIENCE, undefined, { ref: false })]);
    if (!inspection) return [`The database is slow to answer. ${later}`];
    refuseIfUnfit(inspection);
    return inspectionNotes(inspection);
  } catch (error) {
    if (!mayPass(error)) throw error;
    return [`${error.message} ${later}`];
  }
}

/** Serves MCP as the role until the client goes. Throws `BlockedError` for a login that is privileged or can write. */
export async function serve(options: ServeOptions = {}): Promise<void> {
  const { env = process.env, onNote, recheck = 60_000, idleTimeout } = options;
  const maxRows = within('--max-rows', options.maxRows ?? 500, 1, 100_000, 'row');
  const maxBytes = within('--max-bytes', options.maxBytes ?? 50_000, 100, 4_000_000, 'byte');
  const login = await AgentLogin.find(options.connection, env);
  const log = new QueryLog(logFile(options.logFile, env));
  log.ready();
  const gateway = new Gateway(login, log, { maxRows, maxBytes, recheck, idleTimeout });
  try {
    const [notes, { serveOver }] = await Promise.all([checkAtStart(gateway), import('../mcp/stdio-server.js')]);
    for (const note of [`Serving ${describeAddress(login.address)}. Calls are logged in ${log.file}.`, ...notes])
      onNote?.(note);
    await serveOver(gateway, options.input, options.output, options.signal);
  } finally {
    await gateway.close();
  }
}
