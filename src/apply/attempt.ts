// One try at a plan: every transaction in a single message, the last left open until the result is confirmed.

import type { Snapshot } from '../catalog/snapshot.js';
import { snapshotAfter } from '../catalog/take-snapshot.js';
import { QueryError, type RunOptions, type Session } from '../connection/session.js';
import { transactionsOf } from '../plan/batches.js';
import { type Plan, type Step, statementsOf } from '../plan/plan.js';
import { assertion } from '../plan/sql/assertion.js';
import { transactionBody } from '../plan/sql/script.js';
import { BEGIN_WRITING } from './turn.js';

/** With the wait for the locks, this keeps an application's query within its second if we vanish before COMMIT. */
const IDLE_WHILE_LOCKING_MS = 1000;

export interface Failure {
  readonly error: QueryError;
  /** The statement that failed, unless it is one that must not be shown. */
  readonly sql?: string;
  /** The transaction that it was part of. */
  readonly steps: readonly Step[];
}

export type Attempt = { readonly committed: number; readonly warnings: string[] } & (
  | { readonly after: Snapshot }
  | { readonly failure: Failure }
);

/** Expects to be in the transaction that took `before`. `secret` statements end the last one. */
export async function attempt(
  session: Session,
  plan: Plan,
  before: Snapshot,
  secret: readonly string[],
  { signal, onProgress }: Pick<RunOptions, 'signal'> & { readonly onProgress: (done: number, total: number) => void },
): Promise<Attempt> {
  const transactions = transactionsOf(plan);
  const message: string[] = [];
  const ends: number[] = [];
  for (const [index, steps] of transactions.entries()) {
    const isLast = index === transactions.length - 1;
    const idle = steps.some((step) => step.lock === 'ACCESS EXCLUSIVE')
      ? [`SET LOCAL idle_in_transaction_session_timeout = ${IDLE_WHILE_LOCKING_MS}`]
      : [];
    const closing = isLast ? [...secret, ...idle] : [...assertion(steps), 'COMMIT', ...BEGIN_WRITING];
    for (const sql of [...transactionBody(steps), ...closing]) message.push(sql);
    ends.push(isLast ? Number.POSITIVE_INFINITY : message.length - BEGIN_WRITING.length);
  }

  const warnings: string[] = [];
  const committedAt = (completed: number) =>
    statementsOf({ steps: transactions.filter((_, index) => (ends[index] ?? 0) <= completed).flat() }).length;
  const total = statementsOf(plan).length;
  try {
    const after = await snapshotAfter(session, message, before, {
      signal,
      onStatement: (done) => onProgress(Math.min(total, Math.floor((done * total) / message.length)), total),
      onWarning: (warning) => warnings.push(warning.message),
    });
    return { after, warnings, committed: committedAt(message.length) };
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    const sql = message[error.completed];
    const steps = transactions[ends.findIndex((end) => end > error.completed)] ?? [];
    const failure = { error, sql: sql !== undefined && secret.includes(sql) ? undefined : sql, steps };
    return { failure, warnings, committed: committedAt(error.completed) };
  }
}
