import { idOf } from '../access/finding.js';
import { routinesBehind } from '../access/lineage.js';
import { type Marker, markerOf } from '../catalog/marker.js';
import type { Snapshot } from '../catalog/snapshot.js';
import { compareText } from '../collections.js';
import type { Diagnostic, Policy, RolePolicy } from '../policy/policy.js';
import { PolicyError } from '../policy/policy-error.js';
import type { Provider } from '../providers/provider.js';
import { ident } from '../quote.js';
import { Acceptances } from './acceptances.js';
import { batchSize } from './batches.js';
import { stepBlockers } from './blockers.js';
import { type Context, contextOf } from './context.js';
import { reviewExpressions } from './expressions.js';
import { findingOf } from './finding-of.js';
import { objectGrants, passedOn } from './grants.js';
import { ledgerUpkeep } from './ledger-steps.js';
import { emptyPlan, type Plan, type RolePlan, type Statement, type Step, type Target } from './plan.js';
import { project } from './projection.js';
import { candidates, isUsersOwn, type Located, type Selection, selectReads } from './reads.js';
import { actionFor, memberObservations, refusal, roleStatements } from './role.js';
import { planRoutes } from './routes.js';
import { loggingSetting, roleSettings } from './settings.js';
import { accessOf, otherRolesNote, unfilteredNeighbours } from './summary.js';
import { planTables, stepOn } from './tables.js';
import { viewSchema } from './views.js';

export interface PlanInput {
  readonly snapshot: Snapshot;
  readonly provider: Provider;
  readonly target: Target;
}

export const stepOf = (phase: Step['phase'], statements: readonly Statement[]): Step[] =>
  statements.length === 0 ? [] : [{ phase, statements }];

const PHASES: readonly Step['phase'][] = ['prepare', 'tables', 'finish'];

export const inPhases = (steps: readonly Step[]): Step[] =>
  PHASES.flatMap((phase) => steps.filter((step) => step.phase === phase));

function readsNothing(context: Context, policy: Policy, { role, skipped, missing }: Selection): Diagnostic[] {
  const [first] = skipped.filter(({ reason }) => reason.includes('row security')).concat(skipped);
  const example = candidates(context).find((each) => isUsersOwn(context, each));
  const line = policy.origin === 'file' ? `Write under read: ${example?.label}` : `Try --read ${example?.label}`;
  const why = first
    ? `${first.table} ${first.reason === 'hidden' ? 'is hidden' : first.reason}`
    : example
      ? line
      : 'The database has no tables';
  return [...missing, { message: `${ident(role.name)} would read nothing. ${why}.`, at: role.at }];
}

function markerFor(context: Context, role: RolePolicy, accept: readonly string[]): Marker {
  const { cluster, database } = context;
  const old = markerOf(cluster.roles.get(role.name));
  const elsewhere = (old?.databases ?? []).filter(
    ({ name }) => name !== database.name && cluster.databases.some((each) => each.name === name),
  );
  return {
    state: old?.state === 'disabled' ? 'disabled' : 'active',
    databases: [...elsewhere, { name: database.name, accept, harden: role.harden }].sort((a, b) =>
      compareText(a.name, b.name),
    ),
    statementTimeout: role.limits.statementTimeout,
    logging: loggingSetting(context, role),
  };
}

/** The changes that make the database match the policy. Pure: it reads the snapshot and nothing else. */
export function planApply({ snapshot, provider, target }: PlanInput, policy: Policy, adopt = false): Plan {
  const context = contextOf(
    snapshot,
    provider,
    policy.roles.map((role) => role.name),
  );
  const { cluster, database } = context;
  const base = { ...emptyPlan('apply', target, policy.rls), policyFile: policy.file };
  const refusals = policy.roles.flatMap(({ name, at }) => {
    const message = refusal(context, name, adopt);
    return message ? { message, at } : [];
  });
  if (refusals.length > 0) return { ...base, blockers: refusals };

  const acceptances = new Acceptances(policy.accept);
  const routinesOf = routinesBehind(database);
  const roles = policy.roles.map((role) => {
    const selection = selectReads(context, policy, role, acceptances);
    const review = reviewExpressions(context, selection);
    const views = [...selection.reads.values()].filter((read) => read.relation.form === 'view');
    const relies = new Set([
      ...review.routines,
      ...views.flatMap((read) => routinesOf(read.relation).map(({ oid }) => oid)),
    ]);
    const schema = viewSchema(
      context,
      role.name,
      [...selection.reads.values()].some((read) => read.viaView),
    );
    return {
      ...selection,
      ...project(context, selection, acceptances),
      name: role.name,
      harden: role.harden,
      review,
      relies,
      schema,
    };
  });
  const errors = roles.flatMap((each) => [
    ...each.review.errors,
    ...(each.reads.size === 0 && !cluster.roles.has(each.name) ? readsNothing(context, policy, each) : []),
  ]);
  if (errors.length > 0) throw new PolicyError(errors);

  const tables = planTables(context, roles, policy.rls, acceptances);
  const routes = planRoutes(context, roles, acceptances);
  const entries = roles.map(({ name, schemas }) => objectGrants(context, name, { schemas, connect: true }));
  const work = [
    ...entries.flatMap(({ revokes }) => revokes.flatMap((each) => stepOf('prepare', [each]))),
    ...routes.closing.map(({ object, statements }) => stepOn(context, 'prepare', object, statements)),
    ...roles.flatMap(({ schema }) => [...stepOf('prepare', schema.first), ...stepOf('finish', schema.last)]),
    ...tables.steps,
    ...routes.reopening.map(({ object, statements }) => stepOn(context, 'finish', object, statements)),
    // USAGE on a schema wakes whatever lies dormant in it, so it waits until that is gone.
    ...entries.flatMap(({ grants }) => stepOf('finish', grants)),
  ];
  const ledger = ledgerUpkeep(context, work);
  const batch = batchSize(snapshot, work);

  const findings = [...routes.findings];
  for (const { name, observations, review } of roles) {
    const own: Located[] = [
      ...observations,
      ...review.observations,
      ...(tables.outcomes.get(name)?.observations ?? []),
      ...memberObservations(context, name),
      ...ledger.observations,
    ];
    for (const observation of own) {
      const id = idOf(observation);
      if (findings.some((each) => each.id === id && each.role === name)) continue;
      findings.push(findingOf(context, name, observation, acceptances.find(id)));
    }
  }

  const markers = new Map(roles.map(({ role }) => [role, markerFor(context, role, acceptances.ids())]));
  const own = [...markers].map(([role, marker]) => roleStatements(context, role, marker, batch !== undefined));
  const steps = inPhases([
    ...roles.flatMap(({ role, searchPath }, index) =>
      stepOf('prepare', [...(own[index]?.first ?? []), ...roleSettings(context, role, searchPath)]),
    ),
    ...ledger.first,
    ...work,
    ...ledger.last,
    ...stepOf(
      'finish',
      own.flatMap(({ last }) => last),
    ),
  ]);

  const rolePlans = roles.map(({ role, name, reads, skipped, unlisted }): RolePlan => {
    const outcome = tables.outcomes.get(name);
    return {
      name,
      action: actionFor(cluster.roles.get(name)),
      state: markers.get(role)?.state ?? 'active',
      reads: [...reads.values()].map((read) => accessOf(read, outcome?.views)),
      skipped,
      unlisted,
      changes: outcome?.changes ?? [],
    };
  });
  const narrows = rolePlans.some(({ changes }) =>
    changes.some((change) => change.lost.length > 0 || (change.filter && change.kind === 'changed')),
  );
  const providerNote = rolePlans.some(({ action }) => action === 'create')
    ? provider.notes.create
    : narrows
      ? provider.notes.narrow
      : undefined;
  const unlogged = roles.filter(({ role }) => role.log && !markers.get(role)?.logging);
  // With --role, an entry may be another role's.
  const partial = (policy.roleCount ?? policy.roles.length) > policy.roles.length;

  return {
    ...base,
    roles: rolePlans,
    steps,
    batch,
    findings,
    blockers: [
      ...ledger.blockers,
      ...roles.flatMap(({ name, schema }) => [...schema.blockers, ...passedOn(context, name)]),
      ...stepBlockers(context, steps),
    ],
    heldBack: tables.heldBack,
    rowSecurity: { mode: policy.rls, ...tables.counts },
    warnings: [
      ...roles.flatMap(({ missing }) => missing.map((warning) => ({ ...warning, drift: true }))),
      ...(partial ? [] : acceptances.stale([...findings, ...tables.heldBack].map(({ id }) => id))),
    ],
    notes: [
      ...roles.flatMap((each) => [...each.notes, ...each.published, ...unfilteredNeighbours(context, each)]),
      ...unlogged.map(
        ({ name }) =>
          `The server cannot be made to log ${ident(name)}'s queries: ${ident(cluster.user)} may set neither pgaudit.log nor log_statement.`,
      ),
      ...tables.notes,
      ...routes.notes,
      ...otherRolesNote(context),
      ...(providerNote ? [providerNote] : []),
    ],
  };
}
