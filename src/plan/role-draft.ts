import { routinesBehind } from '../access/lineage.js';
import { type Marker, markerOf } from '../catalog/marker.js';
import { compareText } from '../collections.js';
import type { Diagnostic, Policy, RolePolicy } from '../policy/policy.js';
import { PolicyError } from '../policy/policy-error.js';
import { ident } from '../quote.js';
import type { Acceptances } from './acceptances.js';
import type { Context } from './context.js';
import { reviewExpressions } from './reads/expressions.js';
import { type Projection, project } from './reads/projection.js';
import { candidates, isUsersOwn, type Selection, selectReads } from './reads/selection.js';
import { loggingSetting } from './role/settings.js';
import type { Guarded } from './shared/routes.js';

/** All that the policy means for one role in this database, before any change is worked out. */
export interface RoleDraft extends Selection, Projection, Guarded {
  readonly name: string;
  readonly marker: Marker;
}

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

function markerFor(context: Context, { origin }: Policy, role: RolePolicy, accept: readonly string[]): Marker {
  const { cluster, database } = context;
  const old = markerOf(cluster.roles.get(role.name));
  const elsewhere = (old?.databases ?? []).filter(
    ({ name }) => name !== database.name && cluster.databases.some((each) => each.name === name),
  );
  const here = old?.databases.find(({ name }) => name === database.name);
  const file = origin === 'default' ? here?.file : origin === 'file' || undefined;
  const secretsAllowed = !role.withhold.includes('secrets') || undefined;
  return {
    state: old?.state === 'disabled' ? 'disabled' : 'active',
    databases: [...elsewhere, { name: database.name, accept, harden: role.harden, secretsAllowed, file }].sort((a, b) =>
      compareText(a.name, b.name),
    ),
    statementTimeout: role.limits.statementTimeout,
    logging: loggingSetting(context, role),
  };
}

/** Throws every fault in the policy at once. */
export function draftRoles(context: Context, policy: Policy, acceptances: Acceptances): RoleDraft[] {
  const routinesOf = routinesBehind(context.database);
  const errors: Diagnostic[] = [];
  const drafts = policy.roles.map((role): RoleDraft => {
    const selection = selectReads(context, policy, role, acceptances);
    const review = reviewExpressions(context, selection);
    errors.push(...review.errors);
    if (selection.reads.size === 0 && !context.cluster.roles.has(role.name))
      errors.push(...readsNothing(context, policy, selection));
    const behindViews = [...selection.reads.values()].flatMap(({ relation }) =>
      relation.view ? routinesOf(relation) : [],
    );
    return {
      ...selection,
      ...project(context, selection, acceptances),
      name: role.name,
      harden: role.harden,
      marker: markerFor(context, policy, role, acceptances.ids()),
      observations: [...selection.observations, ...review.observations],
      relies: new Set([...review.routines, ...behindViews.map(({ oid }) => oid)]),
    };
  });
  if (errors.length > 0) throw new PolicyError(errors);
  return drafts;
}
