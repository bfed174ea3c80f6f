import { holds } from '../access/roles.js';
import type { Relation, Securable } from '../catalog/snapshot.js';
import type { Context } from './context.js';
import type { Statement, Step } from './plan.js';

export const stepOf = (phase: Step['phase'], statements: readonly Statement[]): Step[] =>
  statements.length === 0 ? [] : [{ phase, statements }];

const PHASES: readonly Step['phase'][] = ['prepare', 'tables', 'finish'];

export const inPhases = (steps: readonly Step[]): Step[] =>
  PHASES.flatMap((phase) => steps.filter((step) => step.phase === phase));

const EXCLUSIVE = new Set(['row-security', 'create-policy', 'drop-policy', 'drop-view']);

/** Before 18 a GRANT takes no lock, and DDL that meets its uncommitted catalog row fails. With the lock, that DDL waits. */
export function stepOn(
  { authority }: Context,
  phase: Step['phase'],
  object: Securable,
  statements: readonly Statement[],
): Step {
  if (object.kind !== 'table') return { phase, statements };
  const { form, builtin } = object as Relation;
  const exclusive = statements.some(
    ({ change }) => EXCLUSIVE.has(change.kind) && (change.kind !== 'drop-view' || change.view === object.label),
  );
  // LOCK on a view would also lock everything beneath it.
  const lockable =
    !builtin &&
    form.endsWith('table') &&
    form !== 'foreign table' &&
    holds(authority.admin, object, exclusive ? 'UPDATE' : 'SELECT');
  return { phase, table: object.label, lock: exclusive ? 'ACCESS EXCLUSIVE' : 'ACCESS SHARE', lockable, statements };
}
