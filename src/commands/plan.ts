import { checkExpressions, hasExpressions } from '../apply/expression-check.js';
import type { Visit } from '../apply/visit.js';
import type { Snapshot } from '../catalog/snapshot.js';
import { takeSnapshot } from '../catalog/take-snapshot.js';
import type { Plan } from '../plan/plan.js';
import { ApplyPlanner } from '../plan/plan-apply.js';
import type { Policy } from '../policy/policy.js';
import { type DatabaseOptions, type PolicyChoice, policyOf, visiting } from './options.js';
import { savePlan } from './saved-plan.js';

export interface PlanOptions extends DatabaseOptions, PolicyChoice {
  /** Take over an existing role that agentrole did not create. */
  readonly adopt?: boolean;
}

/** Reads and plans in one read-only transaction. */
export async function readPlan(
  visit: Visit,
  policy: Policy,
  options: PlanOptions,
): Promise<{ plan: Plan; snapshot: Snapshot }> {
  const { session } = visit.site;
  const checking = hasExpressions(policy);
  const names = policy.roles.map((role) => role.name);
  const planner = new ApplyPlanner(policy, options.adopt);
  try {
    const snapshot = await takeSnapshot(visit.site, names, {
      end: checking ? [] : ['COMMIT'],
      signal: options.signal,
      meanwhile: (partial) => planner.begin(visit.input(partial)),
    });
    const plan = planner.plan(visit.input(snapshot));
    if (checking) await checkExpressions(session, policy, plan, snapshot, ['COMMIT']);
    return { plan, snapshot };
  } catch (error) {
    await session.run(['ROLLBACK']).catch(() => {});
    throw error;
  }
}

/** What `apply` would do. It changes nothing. With `out`, a plan that is not blocked is also saved to that file. */
export function plan(options: PlanOptions & { readonly out?: string } = {}): Promise<Plan> {
  return visiting(options, policyOf(options), async (visit, policy) => {
    const { plan, snapshot } = await readPlan(visit, policy, options);
    if (options.out !== undefined) await savePlan(options.out, plan, snapshot, policy, options);
    return plan;
  });
}
