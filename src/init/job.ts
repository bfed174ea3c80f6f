import type { Relation } from '../catalog/snapshot.js';
import { groupBy } from '../collections.js';
import type { PlanInput } from '../plan/context.js';
import type { Plan } from '../plan/plan.js';
import { planApply } from '../plan/plan-apply.js';
import { nameOf } from '../policy/name-index.js';
import { policyName } from '../policy/names.js';
import type { Policy } from '../policy/policy.js';
import { count } from '../words.js';
import type { Held } from './draft.js';
import type { InitRole, Interview } from './interview.js';
import type { Entry, Survey } from './survey.js';
import type { Template } from './templates.js';

/** What writing a policy and updating one both start from. */
export interface Job {
  readonly input: PlanInput;
  readonly file: string;
  readonly role?: string;
  readonly template?: Template;
  readonly schemas?: readonly string[];
  readonly rows: boolean;
  readonly interview?: Interview;
  /** Finds nothing unless a sample was asked for. */
  sample(tables: readonly Relation[]): Promise<Held>;
}

export interface Proposal {
  readonly text: string;
  readonly roles: readonly InitRole[];
  /** Absent where a new role would read nothing, which the planner refuses. */
  readonly plan?: Plan;
  readonly notes: readonly string[];
}

export function planIfAny(input: PlanInput, policy: Policy): Plan | undefined {
  const roles = policy.roles.filter(({ read }) => read.length > 0);
  // As if adopting, so that the findings of a role that needs --adopt are known too.
  return roles.length > 0 ? planApply(input, { ...policy, roles }, true) : undefined;
}

export async function rowsAllowed(job: Job, role: string, survey: Survey, unchosen: ReadonlyMap<Relation, string>) {
  const guarded = survey.offered.filter((each) => survey.needRows.has(each) && !unchosen.has(each));
  return job.rows || (guarded.length > 0 && (await job.interview?.rows(role, guarded.map(nameOf))) === true);
}

export function outcomeOf(name: string, entries: readonly Entry[], removed: readonly string[] = []): InitRole {
  const read = entries.filter(({ status }) => status === 'read');
  return {
    name,
    added: read.map(({ relation }) => nameOf(relation)),
    leftOut: entries.flatMap(({ relation, status, reason }) =>
      status === 'read' ? [] : { table: nameOf(relation), why: status, reason },
    ),
    withheld: read.flatMap(({ relation, withheld }) =>
      withheld.map(({ column, reason }) => ({ column: policyName(relation.schema, relation.name, column), reason })),
    ),
    removed,
  };
}

export function grantNotes({ obstacles }: Survey, entries: readonly Entry[]): string[] {
  const needs = entries.flatMap(({ status, relation }) => (status === 'ungrantable' && obstacles.get(relation)) || []);
  return [...groupBy(needs, (each) => each.grant)].flatMap(([grant, { length }]) =>
    grant ? `To be able to grant ${count(length, 'more table')}, run this once: ${grant};` : [],
  );
}
