// The grants that the role holds in its own name.

import { columnGrants } from '../../access/roles.js';
import { type Grant, PUBLIC } from '../../catalog/acl.js';
import { managementOf, markerOf } from '../../catalog/marker.js';
import type { Relation, Securable } from '../../catalog/snapshot.js';
import { groupBy, sameList, unique } from '../../collections.js';
import { ident } from '../../quote.js';
import { list } from '../../words.js';
import type { PrivilegeChange } from '../change.js';
import type { Context } from '../context.js';
import type { Blocker, Statement } from '../plan.js';
import { columnsOf } from '../shared/public-grants.js';
import { refOf, statement } from '../statement.js';

const heldBy = (role: string, acl: readonly Grant[]) => acl.filter((grant) => grant.grantee === role);

function revoke(
  context: Context,
  role: string,
  object: Securable,
  grantor: string,
  what: Pick<PrivilegeChange, 'privileges' | 'columns'>,
) {
  const { as, needs } = context.authority.asGrantor(object, grantor);
  return statement({ kind: 'revoke', object: refOf(object), ...what, grantees: [role], as }, 'closes', { role, needs });
}

/** The columns that its own grants let the role select now. */
export function columnsGranted(role: string, relation: Relation): string[] {
  const selects = (grant: Grant) => grant.grantee === role && grant.privilege === 'SELECT';
  const whole = relation.acl.some(selects);
  return relation.columns.filter((column) => whole || column.acl.some(selects)).map((column) => column.name);
}

/** The usual answer, for thousands of tables, and so reached first. `wanted` is in column order. */
function isSettled(role: string, relation: Relation, wanted: readonly string[]): boolean {
  const own = heldBy(role, columnGrants(relation.columns));
  if (heldBy(role, relation.acl).length > 0) return false;
  if (own.length === 0) return wanted.length === 0;
  if (own.some(({ privilege, grantable }) => privilege !== 'SELECT' || grantable)) return false;
  return sameList(columnsGranted(role, relation), wanted);
}

/** Leaves the role with SELECT on exactly these columns and nothing else on the relation. */
export function relationGrants(
  context: Context,
  role: string,
  relation: Relation,
  wanted: readonly string[],
): Statement[] {
  if (relation.owner === role || isSettled(role, relation, wanted)) return [];
  const onTable = heldBy(role, relation.acl);
  const onColumns = relation.columns
    .filter(({ acl }) => acl.length > 0)
    .flatMap(({ name, acl }) => heldBy(role, acl).map((grant) => ({ name, grant })));
  const all = [...onTable, ...onColumns.map((each) => each.grant)];

  // A REVOKE on the table clears the column grants too, so anything but a plain column SELECT means starting afresh.
  const afresh =
    wanted.length === 0 || onTable.length > 0 || all.some((grant) => grant.privilege !== 'SELECT' || grant.grantable);
  const extra = onColumns.filter(({ name }) => !wanted.includes(name));
  const revokes = afresh
    ? unique(all.map((grant) => grant.grantor)).map((grantor) =>
        revoke(context, role, relation, grantor, { privileges: [] }),
      )
    : [...groupBy(extra, (each) => each.grant.grantor)].map(([grantor, group]) =>
        revoke(context, role, relation, grantor, { privileges: ['SELECT'], columns: group.map((each) => each.name) }),
      );

  const had = all.length === 0 ? [] : columnsGranted(role, relation);
  const gained = had.length === 0 ? wanted : wanted.filter((name) => !had.includes(name));
  const columns = afresh ? wanted : gained;
  if (columns.length === 0) return revokes;
  const grant = { kind: 'grant', object: refOf(relation), privileges: ['SELECT'], columns, grantees: [role] } as const;
  const needs = context.authority.toGrant(relation, 'SELECT');
  return [...revokes, statement(grant, gained.length > 0 ? 'opens' : 'neutral', { role, needs })];
}

export interface Entry {
  readonly schemas: ReadonlySet<string>;
  /** Whether it is to connect to this database at all. */
  readonly connect: boolean;
}

/** Not what an agent owns: the admin cannot revoke on that, so it could block every apply with it. */
function otherSecurables({ cluster, database }: Context, role: string): Securable[] {
  const own = cluster.roles.get(role);
  const databases = cluster.databases.filter(({ name }) => name === database.name || !managementOf(own, name));
  return [
    ...databases,
    ...database.schemas.values(),
    ...database.routines.values(),
    ...database.objects,
    ...cluster.objects,
  ].filter((object) => object.owner !== role && !markerOf(cluster.roles.get(object.owner)));
}

/** Revokes all that the role holds on anything but relations, except its way in; and grants that where it is missing. */
export function objectGrants(
  context: Context,
  role: string,
  entry: Entry,
): { revokes: Statement[]; grants: Statement[] } {
  const { authority, self, cluster, database } = context;
  const arriving = !managementOf(cluster.roles.get(role), database.name);
  const result = { revokes: [] as Statement[], grants: [] as Statement[] };

  for (const object of otherSecurables(context, role)) {
    const usage = object.kind === 'schema' && entry.schemas.has(object.name);
    const wanted = usage ? 'USAGE' : object === self && entry.connect ? 'CONNECT' : undefined;
    const held = heldBy(role, object.acl);
    const stray = held.filter((grant) => grant.privilege !== wanted || grant.grantable);
    for (const [grantor, group] of groupBy(stray, (grant) => grant.grantor)) {
      result.revokes.push(
        revoke(context, role, object, grantor, { privileges: group.map((grant) => grant.privilege) }),
      );
    }
    if (!wanted || held.some((grant) => !stray.includes(grant))) continue;

    // A grant of its own outlasts a later REVOKE from PUBLIC, but is not worth blocking for or calling drift.
    const needs = authority.toGrant(object, wanted);
    const open = object.acl.some((grant) => grant.grantee === PUBLIC && grant.privilege === wanted);
    if (open && (needs || !arriving)) continue;
    const grant = { kind: 'grant', object: refOf(object), privileges: [wanted], grantees: [role] } as const;
    result.grants.push(statement(grant, open ? 'neutral' : 'opens', { role, needs }));
  }
  return result;
}

/** Revoking a grant option cascades to whoever the role passed the privilege on to, and they must lose nothing. */
export function passedOn(context: Context, role: string): Blocker[] {
  if (!context.cluster.roles.has(role)) return [];
  return [...context.database.relations.values(), ...otherSecurables(context, role)].flatMap((object) => {
    if (object.owner === role) return [];
    const grants = object.acl.concat(columnGrants(columnsOf(object))).filter((grant) => grant.grantor === role);
    if (grants.length === 0) return [];
    const grantees = list(unique(grants.map(({ grantee }) => (grantee ? ident(grantee) : 'PUBLIC'))));
    const { sql } = statement({ kind: 'revoke', object: refOf(object), privileges: [], grantees: [role] });
    return {
      message:
        `${ident(role)} has granted privileges on ${object.label} to ${grantees}, who would lose them along with it. ` +
        `As ${ident(object.owner)}, grant them again if they are wanted, then run:`,
      sql: [`${sql} CASCADE`],
    };
  });
}
