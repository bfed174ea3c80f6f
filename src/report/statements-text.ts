import { unique } from '../collections.js';
import { transactionsOf } from '../plan/batches.js';
import { type Plan, type Step, statementsOf } from '../plan/plan.js';
import type { DestroyPlan } from '../plan/plan-destroy.js';
import { ident } from '../quote.js';
import { count } from '../words.js';
import type { Sheet } from './sheet.js';

function lockComment({ lock, table }: Step): string {
  if (lock === 'ACCESS EXCLUSIVE') return `-- ACCESS EXCLUSIVE lock on ${table}: its queries wait briefly`;
  return lock ? `-- ${lock} lock on each table: no query waits` : '-- No lock on your tables';
}

const elsewhereOf = (plan: Plan | DestroyPlan): DestroyPlan['elsewhere'] => ('elsewhere' in plan ? plan.elsewhere : []);

/** Every statement, under a comment that names the lock that it takes. */
export function statements(sheet: Sheet, plan: Plan, indent = 2): void {
  for (const { database, statements } of elsewhereOf(plan)) {
    sheet.code(`-- First, in database ${ident(database)}`, indent, 'yellow');
    for (const { sql } of statements) sheet.code(`${sql};`, indent);
  }
  if (elsewhereOf(plan).length > 0) sheet.code(`-- Then, in database ${ident(plan.target.database)}`, indent, 'yellow');
  let last: string | undefined;
  for (const step of plan.steps.filter((each) => each.statements.length > 0)) {
    const comment = lockComment(step);
    if (comment !== last) sheet.code(comment, indent, step.lock === 'ACCESS EXCLUSIVE' ? 'yellow' : 'dim');
    last = comment;
    for (const { sql } of step.statements) sheet.code(`${sql};`, indent);
  }
}

/** "14 statements in 1 transaction, briefly locking 2 tables". */
export function statementTotals(plan: Plan): string {
  const total = statementsOf(plan).length + elsewhereOf(plan).flatMap((each) => each.statements).length;
  const transactions = transactionsOf(plan).filter((steps) => steps.length > 0).length + elsewhereOf(plan).length;
  const locked = unique(plan.steps.filter(({ lock }) => lock === 'ACCESS EXCLUSIVE').map(({ table }) => table));
  const locks = locked.length > 0 ? `briefly locking ${count(locked.length, 'table')}` : 'making no query wait';
  return `${count(total, 'statement')} in ${count(transactions, 'transaction')}, ${locks}`;
}
