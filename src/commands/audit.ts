import type { Effect } from '../access/finding.js';
import { type Guard, guardsOf, type Verdict } from '../access/guards.js';
import { outsiderText } from '../access/outsiders.js';
import { type TableReach, tableReach } from '../access/table-reach.js';
import { markerOf, type RoleState } from '../catalog/marker.js';
import { takeSnapshot } from '../catalog/take-snapshot.js';
import { AgentroleError } from '../errors.js';
import type { Finding, Target } from '../plan/plan.js';
import { recordedStanding } from '../plan/standing.js';
import { ident } from '../quote.js';
import { didYouMean } from '../suggest.js';
import { type DatabaseOptions, visiting } from './options.js';

export interface AuditOptions extends DatabaseOptions {
  /** By default, the connected role. */
  readonly role?: string;
}

export interface AuditReport {
  readonly target: Target;
  readonly role: string;
  /** Present if agentrole manages the role. */
  readonly state?: RoleState;
  readonly login: boolean;
  readonly tables: readonly TableReach[];
  readonly findings: readonly Finding[];
  /** Text that it reads and that outsiders can write: where injected instructions come in. */
  readonly injectable: readonly {
    readonly table: string;
    readonly columns: readonly string[];
    readonly writers: readonly string[];
  }[];
  /** The roles that were taken to be outsiders. With none, `injectable` says nothing. */
  readonly outsiders: readonly string[];
  readonly guards: readonly Guard[];
  /** Accepted findings do not count. */
  readonly verdict: Verdict;
  readonly ok: boolean;
}

const BORROWED_RIGHTS = ['definer-function', 'foreign-server', 'extension'];

/** What any role can really do, from the catalog. It needs no policy and no admin rights. */
export function audit(options: AuditOptions = {}): Promise<AuditReport> {
  return visiting(options, undefined, async (visit) => {
    const snapshot = await takeSnapshot(visit.site, options.role === undefined ? undefined : [options.role], {
      signal: options.signal,
    });
    const { cluster } = snapshot;
    const input = visit.input(snapshot);
    const name = options.role ?? cluster.login;
    const role = cluster.roles.get(name);
    if (!role)
      throw new AgentroleError(`There is no role ${ident(name)}.${didYouMean(name, [...cluster.roles.keys()])}`);

    const { scope, findings } = recordedStanding(input, name);
    const tables = tableReach(scope);
    const verdictOn = (counted: readonly Finding[]): Verdict => {
      const has = (effect: Effect) => counted.some(({ effects }) => effects.includes(effect));
      return {
        changesData: has('write'),
        bypassesRowSecurity: has('bypass'),
        readsSecrets: has('secret') || tables.some(({ secrets }) => secrets.length > 0),
      };
    };
    const verdict = verdictOn(findings.filter(({ status }) => status === 'open'));
    const readable = new Map(
      tables.filter(({ rows }) => rows !== 'none').map(({ table, readable }) => [table, readable]),
    );
    const outsiders = input.provider.outsiderRoles.filter((each) => cluster.roles.has(each));
    const injectable = [...outsiderText(snapshot, outsiders)].flatMap(([{ label: table }, text]) => {
      const columns = text.columns.filter((column) => readable.get(table)?.includes(column));
      return columns.length > 0 ? { table, columns, writers: text.writers } : [];
    });
    // Accepting a route does not close it, so no guard holds against one.
    const routes = findings.filter((each) => each.class === 'route');
    const breadth = {
      everything:
        routes.some(({ rule }) => rule === 'ownership') ||
        scope.principals.some(({ superuser, grantees }) => superuser || grantees.has('pg_read_all_data')),
      opaque: findings.some(({ rule }) => rule === 'opaque-policy'),
      unbounded: routes.find(({ rule }) => BORROWED_RIGHTS.includes(rule))?.id,
    };
    return {
      target: input.target,
      role: name,
      state: markerOf(role)?.state,
      login: role.login,
      tables,
      findings,
      injectable,
      outsiders,
      guards: guardsOf(cluster, name, verdictOn(routes), breadth),
      verdict,
      ok: !Object.values(verdict).includes(true),
    };
  });
}
