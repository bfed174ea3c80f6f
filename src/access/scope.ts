import { PUBLIC } from '../catalog/acl.js';
import { managementOf } from '../catalog/marker.js';
import type { Cluster, Database, Oid, Securable } from '../catalog/snapshot.js';
import type { Observation } from './finding.js';
import { type Planned, Reach } from './reach.js';
import { holds, type Principal, RoleGraph } from './roles.js';

/** The columns that a role is meant to read, by relation. */
export type Allowed = ReadonlyMap<Oid, ReadonlySet<string>>;

export interface Subject {
  readonly role: string;
  /** Absent for a role with no policy: its reads are then described, not judged. */
  readonly allowed?: Allowed;
  /** Judge the role as a plan would leave it: no attributes, no memberships, and in this database only these grants. */
  readonly planned?: Planned;
  /** The same, for a database in which the plan leaves its grants alone. */
  readonly stripped?: boolean;
}

/** All that a rule needs to know about one role in one database. */
export interface Scope extends Subject {
  readonly cluster: Cluster;
  readonly database: Database;
  /** The database as an object with an ACL. */
  readonly self: Securable;
  readonly graph: RoleGraph;
  readonly principals: readonly Principal[];
  /** One for each principal that is not a superuser, of which there is nothing more to say. */
  readonly reaches: readonly Reach[];
}

export type Rule = (scope: Scope) => readonly Observation[];

export function databaseObject(cluster: Cluster, name: string): Securable {
  const object = cluster.databases.find((database) => database.name === name);
  return object ?? { kind: 'database', oid: '0', name, label: name, owner: PUBLIC, acl: [] };
}

function principalsOf({ role, planned, stripped }: Subject, graph: RoleGraph): Principal[] {
  if (!planned && !stripped) return [...graph.identities(role)].map(graph.principal);
  const grantees = new Set(planned ? [PUBLIC] : [PUBLIC, role]);
  return [{ name: role, grantees, superuser: false, bypassRls: false }];
}

export function reachOf(who: Principal, scope: Omit<Scope, 'reaches'>): Reach {
  const { self, database, graph, planned } = scope;
  const canCreate =
    holds(who, self, 'TEMPORARY') ||
    holds(who, self, 'CREATE') ||
    [...database.schemas.values()].some((schema) => holds(who, schema, 'CREATE'));
  return new Reach(who, database, graph, canCreate, planned);
}

export function scopeOf(cluster: Cluster, database: Database, subject: Subject): Scope {
  const graph = new RoleGraph(cluster, database.name);
  const principals = principalsOf(subject, graph);
  const scope = { ...subject, cluster, database, self: databaseObject(cluster, database.name), graph, principals };
  return { ...scope, reaches: principals.filter((who) => !who.superuser).map((who) => reachOf(who, scope)) };
}

/** The column grants that a role holds in its own name, which is how every policy is written into the database. */
export function grantedColumns(role: string, database: Database): Allowed {
  const allowed = new Map<Oid, Set<string>>();
  for (const { oid, columns } of database.relations.values()) {
    const held = columns.filter(({ acl }) =>
      acl.some((grant) => grant.grantee === role && grant.privilege === 'SELECT'),
    );
    if (held.length > 0) allowed.set(oid, new Set(held.map((column) => column.name)));
  }
  return allowed;
}

/** With no policy at hand, a managed role's own column grants stand for it. Only `check` sees one that was made by hand. */
export function recordedSubject(cluster: Cluster, database: Database, role: string): Subject {
  const managed = managementOf(cluster.roles.get(role), database.name);
  return managed ? { role, allowed: grantedColumns(role, database) } : { role };
}
