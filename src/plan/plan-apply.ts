import { idOf } from '../access/finding.js';
import type { Database } from '../catalog/snapshot.js';
import type { Policy } from '../policy/policy.js';
import { Acceptances } from './acceptances.js';
import { batchSize } from './batches.js';
import { stepBlockers } from './blockers.js';
import { type Context, contextOf, type PlanInput } from './context.js';
import { findingOf } from './finding-of.js';
import { emptyPlan, type Plan } from './plan.js';
import { objectGrants, passedOn } from './role/grants.js';
import { memberObservations, refusal, roleStatements } from './role/role.js';
import { roleSettings } from './role/settings.js';
import { viewSchema } from './role/views.js';
import { draftRoles } from './role-draft.js';
import { ledgerUpkeep } from './shared/ledger-steps.js';
import { planRoutes } from './shared/routes.js';
import { inPhases, stepOf, stepOn } from './steps.js';
import { applyNotes, rolePlanOf } from './summary.js';
import { planTables } from './tables.js';

/** Most of the work, and the part that no other database has a bearing on. */
function layGroundwork(context: Context, policy: Policy) {
  const acceptances = new Acceptances(policy.accept);
  const roles = draftRoles(context, policy, acceptances);
  return { acceptances, roles, tables: planTables(context, roles, policy.rls, acceptances) };
}

/** Plans one policy, and can begin on a snapshot that still lacks the other databases. */
export class ApplyPlanner {
  private readonly begun = new WeakMap<Database, ReturnType<typeof layGroundwork>>();

  constructor(
    private readonly policy: Policy,
    private readonly adopt = false,
  ) {}

  begin(input: PlanInput): void {
    try {
      this.begun.set(input.snapshot.database, layGroundwork(contextOf(input, namesOf(this.policy)), this.policy));
    } catch {
      // `plan` meets the same fault, unless it has a graver one to report first.
    }
  }

  plan(input: PlanInput): Plan {
    return planApply(input, this.policy, this.adopt, this.begun.get(input.snapshot.database));
  }
}

const namesOf = (policy: Policy) => policy.roles.map((role) => role.name);

/** The changes that make the database match the policy. Pure: it reads the snapshot and nothing else. */
export function planApply(
  input: PlanInput,
  policy: Policy,
  adopt = false,
  begun?: ReturnType<typeof layGroundwork>,
): Plan {
  const names = namesOf(policy);
  const context = contextOf(input, names);
  const base = { ...emptyPlan('apply', input.target, policy.rls), policyFile: policy.file };
  const refusals = policy.roles.flatMap(({ name, at }) => {
    const message = refusal(context, name, adopt);
    return message ? { message, at } : [];
  });
  if (refusals.length > 0) return { ...base, blockers: refusals };

  const { acceptances, roles, tables } = begun ?? layGroundwork(context, policy);
  const routes = planRoutes(context, roles, acceptances);
  const schemas = roles.map(({ name }) => viewSchema(context, name, tables.outcomeOf(name).views.size > 0));
  const entries = roles.map(({ name, schemas }) => objectGrants(context, name, { schemas, connect: true }));
  const work = [
    ...entries.flatMap(({ revokes }) => revokes.flatMap((each) => stepOf('prepare', [each]))),
    ...routes.closing.map(({ object, statements }) => stepOn(context, 'prepare', object, statements)),
    ...schemas.flatMap(({ first, last }) => [...stepOf('prepare', first), ...stepOf('finish', last)]),
    ...tables.steps,
    ...routes.reopening.map(({ object, statements }) => stepOn(context, 'finish', object, statements)),
    // USAGE on a schema wakes whatever lies dormant in it, so it waits until that is gone.
    ...entries.flatMap(({ grants }) => stepOf('finish', grants)),
  ];
  const ledger = ledgerUpkeep(context, work);
  const batch = batchSize(input.snapshot, work);
  const own = roles.map(({ role, marker, searchPath }) => {
    const { first, last } = roleStatements(context, role, marker, batch !== undefined);
    return {
      first: stepOf('prepare', [...first, ...roleSettings(context, role, searchPath)]),
      last: stepOf('finish', last),
    };
  });
  const steps = inPhases([
    ...own.flatMap(({ first }) => first),
    ...ledger.first,
    ...work,
    ...ledger.last,
    ...own.flatMap(({ last }) => last),
  ]);

  const fromPolicy = roles.flatMap(({ name, observations }) => {
    const all = [
      ...observations,
      ...tables.outcomeOf(name).observations,
      ...memberObservations(context, name),
      ...ledger.observations,
    ];
    const told = new Set(routes.findings.filter(({ role }) => role === name).map(({ id }) => id));
    return all
      .filter((each) => !told.has(idOf(each)) && told.add(idOf(each)))
      .map((each) => findingOf(context, name, each, acceptances.find(idOf(each))));
  });
  const findings = [...routes.findings, ...fromPolicy];
  const rolePlans = roles.map((role) => rolePlanOf(context, role, tables.outcomeOf(role.name)));
  // With --role, an entry may be another role's.
  const partial = (policy.roleCount ?? names.length) > names.length;

  return {
    ...base,
    roles: rolePlans,
    steps,
    batch,
    findings,
    blockers: [
      ...ledger.blockers,
      ...schemas.flatMap(({ blockers }) => blockers),
      ...names.flatMap((name) => passedOn(context, name)),
      ...stepBlockers(context, steps),
    ],
    heldBack: tables.heldBack,
    rowSecurity: { mode: policy.rls, ...tables.counts },
    warnings: [
      ...roles.flatMap(({ missing }) => missing.map((warning) => ({ ...warning, drift: true }))),
      ...(partial ? [] : acceptances.stale([...findings, ...tables.heldBack].map(({ id }) => id))),
    ],
    notes: [...tables.notes, ...routes.notes, ...applyNotes(context, roles, rolePlans)],
  };
}
