import { type Principal, RoleGraph } from '../access/roles.js';
import { databaseObject } from '../access/scope.js';
import { markerOf } from '../catalog/marker.js';
import type { Cluster, Database, Securable, Snapshot } from '../catalog/snapshot.js';
import type { Provider } from '../providers/provider.js';
import { Authority } from './authority.js';
import { type Ledger, readLedger } from './ledger.js';

/** What every part of the planner works from. */
export interface Context {
  readonly snapshot: Snapshot;
  readonly cluster: Cluster;
  readonly database: Database;
  readonly self: Securable;
  readonly provider: Provider;
  readonly graph: RoleGraph;
  readonly authority: Authority;
  readonly ledger: Ledger;
  /** The roles that this plan is for. */
  readonly subjects: ReadonlySet<string>;
  /** The other roles that agentrole manages, in any database. */
  readonly otherManaged: ReadonlySet<string>;
  /**
   * Everyone else, whose access must stay as it is. Roles that cannot log in count too: a superuser's connection can
   * become any of them, and views and functions run as their owners.
   */
  readonly bystanders: readonly Principal[];
}

export function contextOf(snapshot: Snapshot, provider: Provider, roles: readonly string[]): Context {
  const { cluster, database } = snapshot;
  const graph = new RoleGraph(cluster, database.name);
  const subjects = new Set(roles);
  const others = [...cluster.roles.values()].filter((role) => !subjects.has(role.name) && !role.name.startsWith('pg_'));
  return {
    snapshot,
    cluster,
    database,
    self: databaseObject(cluster, database.name),
    provider,
    graph,
    authority: new Authority(cluster, database, graph, provider),
    ledger: readLedger(snapshot),
    subjects,
    otherManaged: new Set(others.filter(markerOf).map((role) => role.name)),
    bystanders: others.filter((role) => !role.superuser).map((role) => graph.principal(role.name)),
  };
}
