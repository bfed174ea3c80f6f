import { type Principal, RoleGraph } from '../access/roles.js';
import { databaseObject } from '../access/scope.js';
import { markerOf } from '../catalog/marker.js';
import type { Cluster, Database, Securable, Snapshot } from '../catalog/snapshot.js';
import type { Provider } from '../providers/provider.js';
import { Authority } from './authority.js';
import type { Target } from './plan.js';
import { type Ledger, readLedger } from './shared/ledger.js';

export interface PlanInput {
  readonly snapshot: Snapshot;
  readonly provider: Provider;
  readonly target: Target;
  /** The statements of each of the ledger's migrations, in order. */
  readonly migrations: readonly (readonly string[])[];
}

/** What every part of the planner works from. */
export interface Context extends PlanInput {
  readonly cluster: Cluster;
  readonly database: Database;
  readonly self: Securable;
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

export function contextOf(input: PlanInput, roles: readonly string[]): Context {
  const { snapshot, provider } = input;
  const { cluster, database } = snapshot;
  const graph = new RoleGraph(cluster, database.name);
  const subjects = new Set(roles);
  const runAs = new Set([...database.relations.values(), ...database.routines.values()].map(({ owner }) => owner));
  const others = [...cluster.roles.values()].filter(
    (role) => !subjects.has(role.name) && (!role.name.startsWith('pg_') || runAs.has(role.name)),
  );
  return {
    ...input,
    cluster,
    database,
    self: databaseObject(cluster, database.name),
    graph,
    authority: new Authority(cluster, database, graph, provider),
    ledger: readLedger(snapshot),
    subjects,
    otherManaged: new Set(others.filter(markerOf).map((role) => role.name)),
    bystanders: others.filter((role) => !role.superuser).map((role) => graph.principal(role.name)),
  };
}
