import { isOwnPolicy, isPolicyOf, viewSchemaOf } from '../access/own-objects.js';
import { LEDGER } from '../catalog/ledger-names.js';
import { type Marker, markerOf } from '../catalog/marker.js';
import type { Database, Role } from '../catalog/snapshot.js';
import { ident } from '../quote.js';
import { list } from '../words.js';
import { Acceptances } from './acceptances.js';
import { batchSize } from './batches.js';
import { stepBlockers } from './blockers.js';
import type { PlanInput } from './context.js';
import { type Context, contextOf } from './context.js';
import { type Blocker, emptyPlan, type Plan, type RolePlan, type Statement } from './plan.js';
import { objectGrants, passedOn } from './role/grants.js';
import { mark } from './role/role.js';
import { setSetting } from './role/settings.js';
import { viewSchema } from './role/views.js';
import { ledgerUpkeep } from './shared/ledger-steps.js';
import { planRoutes } from './shared/routes.js';
import { statement } from './statement.js';
import { inPhases, stepOf, stepOn } from './steps.js';
import { planTables } from './tables.js';

/** What DROP OWNED would take from the user. */
function usersObjects(role: string, database: Database): Blocker[] {
  const where = `in database ${ident(database.name)}`;
  const owned = database.owned.filter((entry) => entry.role === role).map((entry) => entry.object);
  const policies = [...database.relations.values()].flatMap(({ label, policies }) =>
    policies
      .filter((policy) => policy.roles.includes(role) && !isOwnPolicy(policy))
      .map(({ name }) => `${ident(name)} on ${label}`),
  );
  return [
    owned.length > 0 &&
      `${ident(role)} owns ${list(owned)} ${where}. Give them another owner (REASSIGN OWNED) or drop them first.`,
    policies.length > 0 &&
      `Policies of your own ${where} name ${ident(role)}: ${list(policies)}. Alter or drop them first.`,
  ].flatMap((message) => (message ? { message } : []));
}

/** DROP OWNED takes the role's privileges, which creating the role does not give. */
function dropOwned(context: Context, role: Role): Statement[] {
  const { authority, cluster } = context;
  const rest = { role: role.name, needs: authority.toManage(role) };
  const membership = {
    kind: 'grant-membership',
    role: role.name,
    member: cluster.user,
    inherit: cluster.version >= 16,
  } as const;
  const has = authority.admin.superuser || authority.admin.grantees.has(role.name);
  const inherits = has || cluster.version >= 16 || cluster.roles.get(cluster.user)?.inherit;
  const as = inherits ? undefined : { role: role.name, back: cluster.user };
  const drop = statement({ kind: 'drop-owned', role: role.name, as }, 'closes', rest);
  if (has) return [drop];
  // Left in place, the membership would put the admin under the role's row policies.
  const handBack = statement({ kind: 'revoke-membership', role: role.name, member: cluster.user }, 'neutral', rest);
  return [statement(membership, 'neutral', rest), drop, handBack];
}

/** Where else the role has something: databases that need a destroy of their own, and those with mere leftovers. */
function elsewhere({ cluster, database, snapshot }: Context, role: string, marker: Marker) {
  const managed = marker.databases
    .map(({ name }) => name)
    .filter((name) => cluster.databases.some((each) => each.name === name));
  const touched = cluster.footprints.filter((each) => each.role === role).map((each) => each.database);
  const [staying, leftovers] = [[] as string[], [] as Database[]];
  for (const name of new Set([...managed, ...touched].sort())) {
    const other = snapshot.others.get(name);
    if (name === database.name) continue;
    const simple =
      other &&
      !('error' in other) &&
      !managed.includes(name) &&
      !viewSchemaOf(role, other) &&
      ![...other.relations.values()].some(({ policies }) => policies.some((policy) => isPolicyOf(role, policy)));
    if (simple) leftovers.push(other);
    else staying.push(name);
  }
  return { staying, leftovers };
}

export interface DestroyPlan extends Plan {
  /** Run first, each in its own database: the role cannot be dropped while it has a large object there, say. */
  readonly elsewhere: readonly { readonly database: string; readonly statements: readonly Statement[] }[];
}

/** Takes the roles out of this database, undoes the shared changes that no other role needs, and drops each role that is managed nowhere else. */
export function planDestroy(input: PlanInput, names: readonly string[]): DestroyPlan {
  const { snapshot, provider, target } = input;
  const context = contextOf(input, names);
  const { cluster, database } = context;
  const base = { ...emptyPlan('destroy', target), elsewhere: [] };
  const foreign = names.filter((name) => cluster.roles.has(name) && !markerOf(cluster.roles.get(name)));
  if (foreign.length > 0) {
    return {
      ...base,
      blockers: foreign.map((name) => ({
        message: `agentrole does not manage role ${ident(name)}, so it leaves it alone.`,
      })),
    };
  }

  const roles = names.flatMap((name) => {
    const role = cluster.roles.get(name);
    const marker = markerOf(role);
    return role && marker ? { name, role, marker, reads: new Map(), ...elsewhere(context, name, marker) } : [];
  });
  const released = roles.filter(({ staying }) => staying.length > 0);
  const dropped = roles.filter(({ staying }) => staying.length === 0);
  const acceptances = new Acceptances([]);
  const tables = planTables(context, roles, 'auto', acceptances);
  const routes = planRoutes(
    context,
    [],
    acceptances,
    released.map(({ name }) => name),
  );

  const work = [
    ...roles.flatMap(({ name }) =>
      objectGrants(context, name, { schemas: new Set(), connect: false }).revokes.flatMap((each) =>
        stepOf('prepare', [each]),
      ),
    ),
    ...tables.steps,
    ...roles.flatMap(({ name }) => stepOf('finish', viewSchema(context, name, false).last)),
    ...routes.reopening.map(({ object, statements }) => stepOn(context, 'finish', object, statements)),
  ];
  const ledger = ledgerUpkeep(context, work);
  const steps = inPhases([
    ...ledger.first,
    ...work,
    ...ledger.last,
    ...released.flatMap(({ name, marker }) => {
      const databases = marker.databases.filter((each) => each.name !== database.name);
      const remark = databases.length < marker.databases.length ? [mark(context, name, { ...marker, databases })] : [];
      return stepOf('finish', [...setSetting(context, name, database.name, 'search_path', null), ...remark]);
    }),
    ...dropped.flatMap(({ name, role }) =>
      stepOf('finish', [
        ...dropOwned(context, role),
        statement({ kind: 'drop-role', role: name }, 'closes', { role: name }),
      ]),
    ),
  ]);

  const withLedgers = [...snapshot.others].flatMap(([name, other]) =>
    'schemas' in other && other.schemas.has(LEDGER.schema) ? `database ${ident(name)}` : [],
  );
  const kept = context.ledger.entries.length > 0 && ledger.last.length === 0;
  return {
    ...base,
    roles: names.map((name): RolePlan => {
      const found = roles.find((each) => each.name === name);
      const action = !found ? 'none' : found.staying.length > 0 ? 'release' : 'drop';
      const changes = tables.outcomeOf(name).changes;
      return { name, action, state: found?.marker.state ?? 'disabled', reads: [], skipped: [], unlisted: [], changes };
    }),
    steps,
    batch: batchSize(snapshot, steps),
    elsewhere: dropped.flatMap(({ role, leftovers }) =>
      leftovers.map(({ name }) => ({ database: name, statements: dropOwned(context, role) })),
    ),
    blockers: [
      ...ledger.blockers,
      ...roles.flatMap(({ name }) => passedOn(context, name)),
      ...dropped.flatMap(({ name, leftovers }) => [database, ...leftovers].flatMap((each) => usersObjects(name, each))),
      ...stepBlockers(context, steps),
    ],
    notes: [
      ...released.map(
        ({ name, staying }) =>
          `${ident(name)} stays, as it also has access in ${list(staying.map((each) => `database ${ident(each)}`))}. It goes with the last destroy.`,
      ),
      ...(kept
        ? [
            'Some shared changes stay while a managed role needs them. Once the last is gone, destroy here undoes the rest.',
          ]
        : []),
      ...(dropped.length > 0 && withLedgers.length > 0
        ? [
            `Shared changes are still recorded in ${list(withLedgers)}. A destroy there undoes those that no role needs.`,
          ]
        : []),
      ...tables.notes,
      ...routes.notes,
      ...(dropped.length > 0 && provider.notes.destroy ? [provider.notes.destroy] : []),
    ],
  };
}
