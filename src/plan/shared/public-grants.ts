// Postgres has no DENY. To keep one role from what PUBLIC holds, PUBLIC loses it and everyone else is granted it.

import type { Opening } from '../../access/finding.js';
import { granted, holds, type Principal } from '../../access/roles.js';
import { type Acl, type Privilege, PUBLIC } from '../../catalog/acl.js';
import { managementOf } from '../../catalog/marker.js';
import type { Column, Relation, Securable } from '../../catalog/snapshot.js';
import { groupBy, memoize, unique } from '../../collections.js';
import type { LedgerEntry } from '../change.js';
import type { Context } from '../context.js';
import type { Statement } from '../plan.js';
import { refOf, statement } from '../statement.js';

export const columnsOf = (object: Securable): readonly Column[] => (object as Partial<Relation>).columns ?? [];

export const aclOf = (object: Securable, column?: string): Acl =>
  column ? (columnsOf(object).find(({ name }) => name === column)?.acl ?? []) : object.acl;

export const openingKey = ({ object, column, grant }: Opening): string =>
  [object.kind, object.label, column ?? '', grant.privilege, grant.grantee, grant.grantor].join('\0');

const withoutPublic = (who: Principal): Principal => ({
  ...who,
  grantees: new Set([...who.grantees].filter((name) => name !== PUBLIC)),
});

const keepers = new WeakMap<Context, ReturnType<typeof keepersOf>>();

function keepersOf({ bystanders }: Context) {
  const roles = bystanders.map(withoutPublic);
  return { roles, covers: memoize((_: Acl) => new Map<string, string[]>()) };
}

/** The fewest roles whose own grant would keep the privilege for everyone who has it only through PUBLIC. */
export function dependants(context: Context, object: Securable, privilege: Privilege, column?: string): string[] {
  const { cluster, otherManaged } = context;
  const known = keepers.get(context) ?? keepersOf(context);
  keepers.set(context, known);
  const cacheable = !column && object.kind !== 'database';
  const key = `${object.kind} ${privilege}`;
  const cached = cacheable ? known.covers(object.acl).get(key) : undefined;
  if (cached) return cached;

  const connect = privilege === 'CONNECT';
  // A managed role keeps only its way into a database where it is managed.
  const counts = ({ name }: Principal) =>
    !otherManaged.has(name) || (connect && managementOf(cluster.roles.get(name), object.name));
  // A future object's creator will own it, and needs no default.
  const others = known.roles.filter((who) => !object.future || !who.grantees.has(object.owner));
  const lacking = others.filter(
    (who) => counts(who) && !holds(who, object, privilege) && !granted(who, aclOf(object, column), privilege),
  );
  const names = new Set(lacking.map((who) => who.name));
  const used = (group: string) =>
    !connect || lacking.some((who) => who.grantees.has(group) && cluster.roles.get(who.name)?.login);
  const roots = lacking
    .filter((who) => ![...who.grantees].some((group) => group !== who.name && names.has(group)) && used(who.name))
    .map((who) => who.name);
  if (cacheable) known.covers(object.acl).set(key, roots);
  return roots;
}

export interface Closure {
  readonly statements: Statement[];
  readonly entries: LedgerEntry[];
  readonly keptBy: string[];
}

/** A REVOKE on a table also clears that grantee's grants on its columns, so those are handled with it. */
function withColumnGrants(openings: readonly Opening[]): Opening[] {
  const all = openings.flatMap((opening) => {
    const { object, column, grant } = opening;
    const same = (other: Opening['grant']) =>
      other.grantee === grant.grantee && other.privilege === grant.privilege && other.grantor === grant.grantor;
    const cleared = (column ? [] : columnsOf(object)).flatMap(({ name, acl }) =>
      acl.filter(same).map((grant) => ({ object, column: name, grant })),
    );
    return [...cleared, opening];
  });
  return [...new Map(all.map((opening) => [openingKey(opening), opening])).values()];
}

/** Revokes the openings, first granting what PUBLIC loses to the roles that relied on it. */
export function close(context: Context, openings: readonly Opening[], against?: string): Closure {
  const planned = withColumnGrants(openings).map((opening) => {
    const { object, column, grant } = opening;
    const keptBy =
      grant.grantee === PUBLIC
        ? dependants(context, object, grant.privilege, column).filter((name) => name !== against)
        : [];
    return { ...opening, keptBy };
  });
  // One statement covers many privileges on an object, or one privilege on many columns.
  const groups = groupBy(planned, ({ object, column, grant, keptBy }) =>
    JSON.stringify([object.kind, object.label, column && grant.privilege, grant.grantee, grant.grantor, keptBy]),
  );
  const statements = [...groups.values()].flatMap((group) => {
    const [{ object, column, grant, keptBy }] = group;
    const { as, needs } = context.authority.asGrantor(object, grant.grantor);
    const change = {
      object: refOf(object),
      privileges: unique(group.map((each) => each.grant.privilege)),
      columns: column ? group.flatMap((each) => each.column ?? []) : undefined,
      as,
    };
    const revoke = statement({ kind: 'revoke', ...change, grantees: [grant.grantee] }, 'closes', { needs });
    if (keptBy.length === 0) return revoke;
    return [statement({ kind: 'grant', ...change, grantees: keptBy }, 'neutral', { needs }), revoke];
  });
  const entries = planned.map(({ object, column = '', grant, keptBy }): LedgerEntry => {
    const { privilege, grantor } = grant;
    return { change: 'revoke', kind: object.kind, object: object.label, column, privilege, grantor, names: keptBy };
  });
  return { statements, entries, keptBy: unique(planned.flatMap((each) => each.keptBy)).sort() };
}
