// One try at a plan: every transaction in a single message, the last left open until the result is confirmed.

import { FLUSH } from '../catalog/read.js';
import type { Snapshot } from '../catalog/snapshot.js';
import { snapshotAfter } from '../catalog/take-snapshot.js';
import { QueryError, type RunOptions, type Session } from '../connection/session.js';
import { transactionsOf } from '../plan/batches.js';
import { type Plan, statementsOf } from '../plan/plan.js';
import { transactionBody } from '../plan/sql/transaction.js';
import type { Failure } from './failure.js';
import { BEGIN_WRITING } from './turn.js';

export type Attempt = { readonly committed: number; readonly warnings: string[] } & (
  | { readonly after: Snapshot }
  | { readonly failure: Failure }
);

/** Expects to be in the transaction that took `before`. */
export async function attempt(
  session: Session,
  plan: Plan,
  before: Snapshot,
  { signal, onProgress }: Pick<RunOptions, 'signal'> & { readonly onProgress: (done: number, total: number) => void },
): Promise<Attempt> {
  const transactions = transactionsOf(plan);
  const message: string[] = [];
  const ends: number[] = [];
  for (const [index, steps] of transactions.entries()) {
    const isLast = index === transactions.length - 1;
    const closing = isLast ? [] : ['COMMIT', ...BEGIN_WRITING, FLUSH];
    for (const sql of [...transactionBody(steps, { asserted: !isLast }), ...closing]) message.push(sql);
    ends.push(isLast ? Number.POSITIVE_INFINITY : message.length - closing.length + 1);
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
    const sql = /^SQL statement "(.*?)"\nPL\/pgSQL/s.exec(error.context ?? '')?.[1] ?? message[error.completed];
    const steps = transactions[ends.findIndex((end) => end > error.completed)] ?? [];
    const failure = { error, sql, steps };
    return { failure, warnings, committed: committedAt(error.completed) };
  }
}
