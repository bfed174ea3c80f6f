import type { ObjectRef } from '../catalog/snapshot.js';
import type { Change } from './change.js';
import type { Direction, Statement } from './plan.js';
import { toSql } from './sql/render.js';

export const statement = (
  change: Change,
  direction: Direction = 'neutral',
  rest: Pick<Statement, 'role' | 'needs' | 'searchPath' | 'expects'> = {},
): Statement => ({ sql: toSql(change), change, direction, ...rest });

/** Leaves the rest of the snapshot's object behind. */
export const refOf = ({ kind, label, future }: ObjectRef): ObjectRef =>
  future ? { kind, label, future } : { kind, label };
