// Sending the catalog's queries, inside a transaction that nothing of a user's can bend.

import { setImmediate } from 'node:timers/promises';
import type { RunOptions, Session } from '../connection/session.js';
import type { Reading } from './pg-catalog.js';

/** Nothing of a user's can stand in for a catalog or a function, and no setting outlives the transaction. */
export const SESSION_SETTINGS = [
  'SET LOCAL search_path = pg_catalog, pg_temp',
  'SET LOCAL jit = off',
  'SET LOCAL max_parallel_workers_per_gather = 0',
  'SET LOCAL client_min_messages = warning',
  'SET LOCAL statement_timeout = 0',
  'SET LOCAL lock_timeout = 10000',
];

export const BEGIN_READING = ['BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY', ...SESSION_SETTINGS];

/** The server holds its replies back until its buffer fills, but sends a message at once, and them with it. */
export const FLUSH = `DO $$ BEGIN RAISE INFO 'flush'; END $$`;

export const loadReadings = () => import('./readings.js');

/** The query builder is much of the code that a command needs, so it loads and runs between the round trips of the login. */
export async function prepareReadings(): Promise<void> {
  await setImmediate();
  const { databaseReading } = await loadReadings();
  await setImmediate();
  databaseReading();
}

/** Leaves its transaction open unless told how to `end` it. */
export async function read<Result>(
  session: Session,
  reading: Reading<Result>,
  { end = [], ...options }: RunOptions & { readonly end?: readonly string[] },
): Promise<Result> {
  const results = await session.run([...BEGIN_READING, ...reading.statements, ...end], options);
  return reading.parse(results.at(-1 - end.length));
}
