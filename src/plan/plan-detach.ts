import { conditionOf } from '../access/own-objects.js';
import { markerOf } from '../catalog/marker.js';
import { batchSize } from './batches.js';
import { stepBlockers } from './blockers.js';
import type { PlanInput } from './context.js';
import { contextOf } from './context.js';
import { type AccessChange, emptyPlan, type Plan, type RolePlan, type Step } from './plan.js';
import { columnsGranted, relationGrants } from './role/grants.js';
import { rowPolicies } from './role/row-policies.js';
import { dropView, ownViews } from './role/views.js';
import { stepOn } from './steps.js';

/** Takes away the views and conditions that would hold up a migration, and with them all access to those tables. */
export function planDetach(input: PlanInput, names: readonly string[]): Plan {
  const { snapshot, target } = input;
  const context = contextOf(input, names);
  const { cluster, database } = context;
  const steps: Step[] = [];
  const roles = names.map((name): RolePlan => {
    const marker = markerOf(cluster.roles.get(name));
    const views = new Set(ownViews(context, name));
    const changes: AccessChange[] = [];
    for (const relation of marker ? database.relations.values() : []) {
      if (!views.has(relation) && !conditionOf(name, relation)) continue;
      const statements = views.has(relation)
        ? [dropView(context, name, relation)]
        : [...relationGrants(context, name, relation, []), ...rowPolicies(context, name, relation, undefined, false)];
      steps.push(stepOn(context, 'tables', relation, statements));
      changes.push({
        table: relation.label,
        kind: 'lost',
        gained: [],
        lost: columnsGranted(name, relation),
        filter: true,
      });
    }
    return {
      name,
      action: marker ? 'keep' : 'none',
      state: marker?.state ?? 'disabled',
      reads: [],
      skipped: [],
      unlisted: [],
      changes,
    };
  });
  return {
    ...emptyPlan('detach', target),
    roles,
    steps,
    batch: batchSize(snapshot, steps),
    blockers: stepBlockers(context, steps),
  };
}
