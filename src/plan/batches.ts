import type { Snapshot } from '../catalog/snapshot.js';
import type { BatchSize, Plan, Step } from './plan.js';

/** Few enough that their DDL takes a small part of the second that an application's query may wait. */
const MAX_EXCLUSIVE = 100;
const MAX_STEPS = 1500;
/** A single transaction reads the catalog again while it holds its locks, which is quick only for a small one. */
const SMALL_CATALOG_COLUMNS = 15_000;
const SMALL_PLAN_STEPS = 300;

/** A lock that cannot be taken beforehand is waited for while the others are held, so few such fit in a transaction. */
function exclusiveLocks({ lock, lockable, statements }: Step): number {
  const late =
    (lock === 'ACCESS EXCLUSIVE' && !lockable) || statements.some(({ change }) => change.kind === 'drop-view');
  return late ? MAX_EXCLUSIVE / 4 : Number(lock === 'ACCESS EXCLUSIVE');
}

/** How large a batch may be, or nothing where one transaction is safe. */
export function batchSize({ cluster, database }: Snapshot, steps: readonly Step[]): BatchSize | undefined {
  const { max_locks_per_transaction: perTransaction = '64', max_connections: connections = '100' } = cluster.settings;
  // The lock table is shared, and other sessions fail as it fills. A view takes several entries.
  const slots = Math.min(MAX_STEPS, Math.floor((Number(perTransaction) * Number(connections)) / 4));
  const size = { steps: slots, exclusive: Math.min(MAX_EXCLUSIVE, slots) };
  if (steps.reduce((sum, step) => sum + weightOf(step), 0) > slots) return size;

  const exclusive = steps.reduce((sum, step) => sum + exclusiveLocks(step), 0);
  if (exclusive === 0) return undefined;
  let columns = 0;
  for (const relation of database.relations.values()) columns += relation.columns.length;
  return exclusive > size.exclusive || steps.length > SMALL_PLAN_STEPS || columns > SMALL_CATALOG_COLUMNS
    ? size
    : undefined;
}

const weightOf = (step: Step) => 1 + 3 * step.statements.filter(({ change }) => change.kind === 'create-view').length;

/** The steps of each transaction. The last one, which is confirmed before COMMIT, holds no exclusive lock if it is one of several. */
export function transactionsOf({ steps, batch }: Pick<Plan, 'steps' | 'batch'>): Step[][] {
  if (!batch) return steps.length === 0 ? [] : [[...steps]];
  const transactions: Step[][] = [];
  let [current, weight, exclusive] = [[] as Step[], 0, 0];
  for (const step of steps) {
    const locks = exclusive + exclusiveLocks(step);
    // Whatever shares a transaction with an exclusive lock makes the application wait for it too.
    const most = locks > 0 ? Math.min(batch.steps, 2 * batch.exclusive) : batch.steps;
    const full = weight + weightOf(step) > most || locks > batch.exclusive;
    if (current.length > 0 && (full || (step.phase === 'finish' && current.at(-1)?.phase !== 'finish'))) {
      transactions.push(current);
      [current, weight, exclusive] = [[], 0, 0];
    }
    current.push(step);
    weight += weightOf(step);
    exclusive += exclusiveLocks(step);
  }
  transactions.push(current);
  return current.at(-1)?.phase === 'finish' && exclusive === 0 ? transactions : [...transactions, []];
}
