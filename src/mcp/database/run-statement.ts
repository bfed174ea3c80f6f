import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../connection/client.js';
import { type Caps, cellOf, Page } from './page.js';
import { errorOf, exchange, fieldsOf, type Request, type ServerError, valuesOf } from './wire.js';

export interface Call extends Caps {
  readonly sql: string;
  readonly values?: readonly string[];
  /** Milliseconds. */
  readonly deadline: number;
  readonly applicationName: string;
  readonly signal: AbortSignal;
}

export type Ending =
  | { readonly kind: 'done'; readonly page: Page; readonly tag?: string }
  | { readonly kind: 'error'; readonly error: ServerError }
  | { readonly kind: 'timeout' | 'cancelled' }
  /** `started` is false if the connection was dead before the statement could run. */
  | { readonly kind: 'lost'; readonly started: boolean };

const SETTINGS = `SELECT pg_catalog.pg_backend_pid(),
  pg_catalog.set_config('statement_timeout', $1, true), pg_catalog.set_config('application_name', $2, true),
  pg_catalog.set_config('client_encoding', 'UTF8', true), pg_catalog.set_config('DateStyle', 'ISO', true),
  pg_catalog.set_config('extra_float_digits', '3', true), pg_catalog.set_config('bytea_output', 'hex', true),
  pg_catalog.set_config('client_min_messages', 'error', true),
  CASE WHEN pg_catalog.version() LIKE '%linux%'
    THEN pg_catalog.set_config('client_connection_check_interval', '1000', true) END`;

/** The server's own timeout comes this much later. It is for when this process dies. */
const BACKSTOP = 1000;
const LONGEST = 2 ** 31 - 1;

const opening = ({ deadline, applicationName }: Call): Request[] => [
  { sql: 'BEGIN READ ONLY' },
  // Once a query has run, Postgres refuses SET TRANSACTION READ WRITE.
  { sql: SETTINGS, values: [String(Math.min(deadline + BACKSTOP, LONGEST)), applicationName] },
  // With such a cursor open it refuses PREPARE TRANSACTION, which would outlive even the session.
  { sql: 'DECLARE agentrole CURSOR WITH HOLD FOR SELECT', flush: true },
];

/** Advisory locks and prepared statements survive a rollback. */
const CLOSING: readonly Request[] = [{ sql: 'ROLLBACK' }, { sql: 'DISCARD ALL' }];

/** Read past the byte cap, so that a long value does not hide the columns after it. */
const MARGIN = 1 << 20;
/** Beyond this, a new connection is cheaper than reading to the end. */
const MOST_DISCARDED = 8 << 20;
/** A full page is usually followed at once by the end, with no need to cancel. */
const LINGER = 50;
const CANCEL_INTERVAL = 200;
const CANCEL_PATIENCE = 1500;
const CLOSING_PATIENCE = 5000;

/** PL/pgSQL can catch a cancel, and no code can catch the end of its backend. */
async function stop(client: Client, settled: AbortSignal, terminate: () => Promise<void>): Promise<void> {
  for (const until = Date.now() + CANCEL_PATIENCE; !settled.aborted && Date.now() < until; ) {
    await client.requestCancel();
    await sleep(CANCEL_INTERVAL, undefined, { signal: settled }).catch(() => {});
  }
  if (settled.aborted) return;
  await terminate();
  client.connection.stream.destroy();
}

async function closeAfterError(client: Client): Promise<void> {
  const hangUp = () => client.connection.stream.destroy();
  const timer = setTimeout(hangUp, CLOSING_PATIENCE);
  await exchange(client, CLOSING, 0, (type) => type === 'E' && hangUp());
  clearTimeout(timer);
}

/** One round trip, and a second after an error. It leaves the connection either clean or closed. */
export async function runStatement(
  client: Client,
  call: Call,
  terminate: (pid: number) => Promise<void>,
): Promise<Ending> {
  if (call.signal.aborted) return { kind: 'cancelled' };
  const before = opening(call);
  const page = new Page(call);
  const settled = new AbortController();
  const timers: NodeJS.Timeout[] = [];
  let [completed, discarded] = [0, 0];
  let pid: number | undefined;
  let tag: string | undefined;
  let error: ServerError | undefined;
  let stopped: 'timeout' | 'cancelled' | undefined;
  let stopping: Promise<void> | undefined;

  const halt = (reason?: typeof stopped) => {
    stopped ??= reason;
    stopping ??= stop(client, settled.signal, async () => (pid === undefined ? undefined : terminate(pid)));
  };
  const onAbort = () => halt('cancelled');

  function onRow(type: string, body: Buffer, length: number) {
    if (page.cut) return;
    const row =
      type === 'd'
        ? [body.toString('utf8').replace(/\n$/, '')]
        : valuesOf(body).map((text, index) => cellOf(text, page.fields[index]?.type));
    page.add(row, body.length === length);
    if (page.cut) timers.push(setTimeout(halt, LINGER));
  }

  function onMessage(type: string, body: Buffer, length: number) {
    const inStatement = completed === before.length;
    if (type === 'C' || type === 's' || type === 'I') {
      if (inStatement && type === 'C') tag = body.toString('utf8', 0, body.length - 1);
      completed++;
    } else if (type === 'E') error ??= errorOf(body);
    else if (type === 'T') page.fields = fieldsOf(body);
    else if (type === 'H') page.fields = [{ name: 'copy', type: 0 }];
    else if (type === 'D' && !inStatement) pid = Number(valuesOf(body)[0]);
    else if (type === 'D' || type === 'd') onRow(type, body, length);
    if (page.cut || error || type === 'N') discarded += length;
    if (discarded <= MOST_DISCARDED) return;
    // A DO block that floods us with notices could outlive its socket, and so its deadline.
    if (type === 'N') halt();
    else if (page.cut || error) client.connection.stream.destroy();
  }

  timers.push(setTimeout(halt, Math.min(call.deadline, LONGEST), 'timeout'));
  call.signal.addEventListener('abort', onAbort);
  const statement = { sql: call.sql, values: call.values, rows: call.maxRows + 1 };
  const ready = await exchange(client, [...before, statement, ...CLOSING], call.maxBytes + MARGIN, onMessage);
  call.signal.removeEventListener('abort', onAbort);
  for (const timer of timers) clearTimeout(timer);
  if (stopping) {
    settled.abort();
    // A request still on its way would hit the next statement.
    await stopping;
  }
  if (ready && error) await closeAfterError(client);

  if (stopped === 'cancelled' || (stopped && !page.cut)) return { kind: stopped };
  if (page.cut || completed > before.length) return { kind: 'done', page, tag };
  const started = completed === before.length;
  return error && (ready || started) ? { kind: 'error', error } : { kind: 'lost', started };
}
