import { AgentroleError } from '../errors.js';

export type Row = Readonly<Record<string, unknown>>;

export interface RunOptions {
  /** Aborting asks the server to cancel; the call then rejects with SQLSTATE 57014. */
  readonly signal?: AbortSignal;
  /** Called once the message has gone out, and with each row as it arrives. A session need do neither. */
  readonly onSent?: () => void;
  readonly onRow?: (row: Row) => void;
  /** Called with the number of statements completed so far. */
  readonly onStatement?: (completed: number) => void;
  /** Called for each WARNING. A GRANT or REVOKE that did nothing says so only in this way. */
  readonly onWarning?: (warning: { readonly code: string; readonly message: string }) => void;
}

/** One logged-in connection. It is an interface so that the library also runs on an embedded Postgres. */
export interface Session {
  /** The server's major version. */
  readonly version: number;
  /** Sends the statements as one message, in one round trip, and returns each one's rows. Rejects with `QueryError`. */
  run(statements: readonly string[], options?: RunOptions): Promise<Row[][]>;
  close(): Promise<void>;
}

/** The server refused a statement, or the connection was lost (SQLSTATE 08006 unless the server gave a reason). */
export class QueryError extends AgentroleError {
  override name = 'QueryError';

  constructor(
    message: string,
    /** SQLSTATE. */
    readonly code: string,
    /** How many statements of the message had completed, which is the index of the one that failed. */
    readonly completed: number,
    readonly detail?: string,
    readonly hint?: string,
    /** Where, within a block or function. */
    readonly context?: string,
  ) {
    super(message);
  }
}
