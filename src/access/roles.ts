import { type Acl, type Grant, type Privilege, PUBLIC } from '../catalog/acl.js';
import type { Cluster, Column, Membership, ObjectKind, Relation, RowPolicy, Securable } from '../catalog/snapshot.js';
import { closure, groupBy, memoize, memoizeWeakly } from '../collections.js';

/** One value of `current_user`: the rights that a statement runs with. */
export interface Principal {
  readonly name: string;
  /** Itself, PUBLIC and the roles whose privileges it inherits. */
  readonly grantees: ReadonlySet<string>;
  readonly superuser: boolean;
  readonly bypassRls: boolean;
}

export class RoleGraph {
  private readonly links: ReadonlyMap<string, readonly Membership[]>;

  constructor(
    private readonly cluster: Cluster,
    database: string,
  ) {
    const member = cluster.databases.find(({ name }) => name === database)?.owner ?? PUBLIC;
    const implicit = { role: 'pg_database_owner', member, grantor: null, admin: false, set: true };
    const inherit = cluster.version >= 16 || (cluster.roles.get(member)?.inherit ?? false);
    this.links = groupBy([...cluster.memberships, { ...implicit, inherit }], (link) => link.member);
  }

  readonly principal = memoize((name: string): Principal => {
    const role = this.cluster.roles.get(name);
    const grantees = closure([name], (member) => this.follow(member, 'inherit')).add(PUBLIC);
    return { name, grantees, superuser: role?.superuser ?? false, bypassRls: role?.bypassRls ?? false };
  });

  /** The roles that SET ROLE accepts as things stand. */
  settable(name: string): ReadonlySet<string> {
    return closure([name], (member) => this.follow(member, 'set'));
  }

  /** The roles that it holds ADMIN on. */
  administers(name: string): string[] {
    return [...this.principal(name).grantees].flatMap((grantee) => this.follow(grantee, 'admin'));
  }

  /** Every role that a login can act as. With ADMIN on a role, it can grant itself the right to. */
  identities(name: string): ReadonlySet<string> {
    const grantable = (role: string) => !this.cluster.roles.get(role)?.superuser;
    return closure([name], (member) => [...this.follow(member, 'set'), ...this.administers(member).filter(grantable)]);
  }

  private follow(member: string, option: 'inherit' | 'set' | 'admin'): string[] {
    return (this.links.get(member) ?? []).filter((link) => link[option]).map((link) => link.role);
  }
}

/** Predefined roles confer these without an ACL entry. */
const IMPLIED: Partial<Record<ObjectKind, Partial<Record<Privilege, readonly string[]>>>> = {
  table: {
    SELECT: ['pg_read_all_data'],
    INSERT: ['pg_write_all_data'],
    UPDATE: ['pg_write_all_data'],
    DELETE: ['pg_write_all_data'],
    MAINTAIN: ['pg_maintain'],
  },
  sequence: { SELECT: ['pg_read_all_data'], UPDATE: ['pg_write_all_data'] },
  schema: { USAGE: ['pg_read_all_data', 'pg_write_all_data'] },
};

export const grantsTo = (who: Principal, acl: Acl, privilege: Privilege): Grant[] =>
  acl.filter((grant) => grant.privilege === privilege && who.grantees.has(grant.grantee));

export const granted = (who: Principal, acl: Acl, privilege: Privilege): boolean =>
  acl.some((grant) => grant.privilege === privilege && who.grantees.has(grant.grantee));

export function holds(who: Principal, object: Securable, privilege: Privilege): boolean {
  if (who.superuser) return true;
  if (privilege !== 'SELECT' && 'builtin' in object && object.builtin && object.kind === 'table') return false;
  if (granted(who, object.acl, privilege)) return true;
  return IMPLIED[object.kind]?.[privilege]?.some((role) => who.grantees.has(role)) ?? false;
}

/** All that is granted on any of these columns. They mostly share one ACL, so this is short. */
export const columnGrants = memoizeWeakly((columns: readonly Column[]): Acl => {
  const first = columns[0]?.acl ?? [];
  return columns.every(({ acl }) => acl === first) ? first : [...new Set(columns.map(({ acl }) => acl))].flat();
});

export function columnsHeld(who: Principal, relation: Relation, privilege: Privilege): readonly Column[] {
  if (holds(who, relation, privilege)) return relation.columns;
  return relation.columns.filter((column) => granted(who, column.acl, privilege));
}

/** On the whole relation, or on any of its columns. */
export const holdsAny = (who: Principal, relation: Relation, privilege: Privilege): boolean =>
  holds(who, relation, privilege) || granted(who, columnGrants(relation.columns), privilege);

const WRITERS = [...new Set(Object.values({ ...IMPLIED.table, SELECT: [] }).flat())];

/** False for nearly every table and an agent's role, and quicker than asking about each privilege. */
export function mayHoldMoreThanSelect({ superuser, grantees }: Principal, { acl, columns }: Relation): boolean {
  const isMore = (grant: Grant) => grant.privilege !== 'SELECT' && grantees.has(grant.grantee);
  return (
    superuser || acl.some(isMore) || columnGrants(columns).some(isMore) || WRITERS.some((role) => grantees.has(role))
  );
}

export const owns = (who: Principal, object: Pick<Securable, 'owner'>): boolean =>
  who.superuser || who.grantees.has(object.owner);

export const rowSecurityApplies = (
  who: Principal,
  table: Pick<Relation, 'owner' | 'rowSecurity' | 'forced'>,
): boolean => table.rowSecurity && !who.superuser && !who.bypassRls && (table.forced || !owns(who, table));

export const policiesFor = (who: Principal, table: Relation, command: RowPolicy['command']): RowPolicy[] =>
  table.policies.filter(
    (policy) =>
      (policy.command === command || policy.command === 'ALL') && policy.roles.some((role) => who.grantees.has(role)),
  );

/** False where row security leaves the principal no row for this command, whatever the data. */
export function anyRowPasses(who: Principal, table: Relation, command: RowPolicy['command']): boolean {
  if (!rowSecurityApplies(who, table)) return true;
  const clause = (policy: RowPolicy) => (command === 'INSERT' ? (policy.check ?? policy.using) : policy.using);
  const policies = policiesFor(who, table, command);
  return (
    policies.some((policy) => policy.permissive && clause(policy)) &&
    !policies.some((policy) => !policy.permissive && clause(policy) === false)
  );
}
