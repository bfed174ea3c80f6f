// What a server's error means for a run.

import type { QueryError } from '../connection/session.js';
import type { Step } from '../plan/plan.js';
import { printable } from '../quote.js';

export interface Failure {
  readonly error: QueryError;
  /** The statement that failed. */
  readonly sql?: string;
  /** The transaction that it was part of. */
  readonly steps: readonly Step[];
}

/** Lock not available, our own statement timeout, deadlock, lock table full. */
const CONTENDED = ['55P03', '57014', '40P01', '53200'];
/** Something appeared or vanished between our reading and our statement. */
export const OVERTAKEN = [
  '23505',
  '42710',
  '42P06',
  '42P07',
  '42704',
  '42P01',
  '42703',
  '42883',
  '3F000',
  '3D000',
  '2BP01',
];
export const IDLE_TOO_LONG = '25P03';

export const isContended = ({ code, message }: QueryError) =>
  CONTENDED.includes(code) || (code === 'XX000' && message.startsWith('tuple concurrently'));

/** By the network, or by a pooler with an error of its own. */
export const isCutOff = ({ code }: QueryError) => code.startsWith('08');

export function explain({ error, sql }: Failure): string {
  const statement =
    sql && !sql.startsWith('DO ') && !isCutOff(error) && `In: ${sql.length > 400 ? `${sql.slice(0, 400)}...` : sql}`;
  return [error.message, error.detail, error.hint, statement]
    .flatMap((line) => (line ? printable(line) : []))
    .join('\n  ');
}
