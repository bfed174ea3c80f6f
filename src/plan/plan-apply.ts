import { idOf } from '../access/finding.js';
import type { Policy } from '../policy/policy.js';
import { Acceptances } from './acceptances.js';
import { batchSize } from './batches.js';
import { stepBlockers } from './blockers.js';
import { contextOf, type PlanInput } from './context.js';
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

/** The changes that make the database match the policy. Pure: it reads the snapshot and nothing else. */
export function planApply(input: PlanInput, policy: Policy, adopt = false): Plan {
  const names = policy.roles.map((role) => role.name);
  const context = contextOf(input, names);
  const base = { ...emptyPlan('apply', input.target, policy.rls), policyFile: policy.file };
  const refusals = policy.roles.flatMap(({ name, at }) => {
    const message = refusal(context, name, adopt);
    return message ? { message, at } : [];
  });
  if (refusals.length > 0) return { ...base, blockers: refusals };

  const acceptances = new Acceptances(policy.accept);
  const roles = draftRoles(context, policy, acceptances);
  const tables = planTables(context, roles, policy.rls, acceptances);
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
