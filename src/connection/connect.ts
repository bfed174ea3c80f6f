import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { Address } from './address.js';
import { type Client, type ConnectOptions, connectClient } from './client.js';
import { causeOf } from './connection-error.js';
import { QueryError, type Row, type RunOptions, type Session } from './session.js';

export { type ConnectOptions, cancelQuery, connectClient } from './client.js';
export { ConnectionError } from './connection-error.js';

const CANCEL_INTERVAL = 200;
const CANCEL_PATIENCE = 10_000;

function queryError(error: unknown, completed: number): QueryError {
  if (error instanceof pg.DatabaseError) {
    return new QueryError(error.message, error.code ?? 'XX000', completed, error.detail, error.hint, error.where);
  }
  return new QueryError(`The connection to the database was lost (${causeOf(error).message}).`, '08006', completed);
}

/** A request that arrives before the statement has started is ignored, so it is repeated. */
async function cancelUntil(client: Client, settled: AbortSignal): Promise<void> {
  const deadline = Date.now() + CANCEL_PATIENCE;
  while (!settled.aborted) {
    if (Date.now() > deadline) return client.close();
    await client.requestCancel();
    await sleep(CANCEL_INTERVAL, undefined, { signal: settled }).catch(() => {});
  }
}

class PgSession implements Session {
  readonly version: number;
  private queue: Promise<unknown> = Promise.resolve();
  /** Why the server hung up. It may say so while nothing is running. */
  private farewell?: pg.DatabaseError;

  constructor(private readonly client: Client) {
    this.version = client.version;
    let latest: pg.DatabaseError | undefined;
    // Severities are translated, so a fatal error is told by the missing ReadyForQuery.
    client.connection
      .prependListener('errorMessage', (error: pg.DatabaseError) => (latest = error))
      .on('readyForQuery', () => (latest = undefined));
    client.on('error', () => (this.farewell ??= latest));
  }

  run(statements: readonly string[], options: RunOptions = {}): Promise<Row[][]> {
    const result = this.queue.then(() => this.send(statements, options));
    this.queue = result.catch(() => {});
    return result;
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private async send(statements: readonly string[], options: RunOptions): Promise<Row[][]> {
    const { signal, onSent, onRow, onStatement, onWarning } = options;
    // Writing to a closed socket discards the server's unread farewell. Only the second turn is sure to follow a poll.
    await setImmediate();
    await setImmediate();
    if (signal?.aborted) throw new QueryError('canceling statement due to user request', '57014', 0);
    if (statements.length === 0) return [];
    const { client } = this;
    const settled = new AbortController();
    let completed = 0;
    let cancelling: Promise<void> | undefined;
    const onComplete = () => {
      completed++;
      onStatement?.(completed);
    };
    const onNotice = ({ code = '01000', message = '', severity }: Partial<pg.DatabaseError>) => {
      // SQLSTATE class 01 is a warning in every language.
      if (severity === 'WARNING' || code.startsWith('01')) onWarning?.({ code, message });
    };
    const onAbort = () => {
      cancelling = cancelUntil(client, settled.signal);
    };
    client.connection.on('commandComplete', onComplete).on('notice', onNotice);
    signal?.addEventListener('abort', onAbort);
    try {
      const results = await new Promise<pg.QueryResult<Row>>((resolve, reject) => {
        // The line break ends a trailing `--` comment.
        const query = new pg.Query<Row>(statements.join('\n;'), (error, result) =>
          error ? reject(error) : resolve(result),
        );
        client.query(onRow ? query.on('row', onRow) : query);
        onSent?.();
      });
      return [results].flat().map((result) => result.rows);
    } catch (error) {
      throw queryError(error instanceof pg.DatabaseError ? error : (this.farewell ?? error), completed);
    } finally {
      client.connection.off('commandComplete', onComplete).off('notice', onNotice);
      signal?.removeEventListener('abort', onAbort);
      settled.abort();
      await cancelling;
    }
  }
}

export const sessionOn = (client: Client): Session => new PgSession(client);

export async function connect(address: Address, options?: ConnectOptions): Promise<Session> {
  return sessionOn(await connectClient(address, options));
}
