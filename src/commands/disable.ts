import { alterRole, endSessions } from '../apply/role-switch.js';
import { hasExpired } from '../catalog/expiry.js';
import type { Marker } from '../catalog/marker.js';
import type { Cluster } from '../catalog/snapshot.js';
import { QueryError, type Session } from '../connection/session.js';
import { AgentroleError } from '../errors.js';
import type { Target } from '../plan/plan.js';
import { toSql } from '../plan/sql/render.js';
import { ident } from '../quote.js';
import { type Managed, managedRoles, type RoleOptions, unmarked } from './managed-roles.js';
import { roleNames, visiting } from './options.js';

export interface SwitchResult {
  readonly target: Target;
  readonly roles: readonly { readonly name: string; readonly changed: boolean; readonly sessionsEnded: number }[];
  readonly notes: readonly string[];
}

const switching = ({ role, marker }: Managed, state: Marker['state']) => [
  toSql({ kind: 'alter-role', role: role.name, login: state === 'active' }),
  toSql({ kind: 'mark-role', role: role.name, marker: { ...marker, state } }),
];

/** Returns how many sessions it ended. */
export async function switchOff(session: Session, cluster: Cluster, managed: Managed): Promise<number> {
  const { name } = managed.role;
  const statements = switching(managed, 'disabled');
  const ended = await alterRole(session, cluster, name, statements, { force: true }).catch((error: unknown) => {
    // An admin that may not end sessions can still stop new ones.
    if (error instanceof QueryError && error.code === '42501') return alterRole(session, cluster, name, statements);
    throw error;
  });
  return Math.max(ended, await endSessions(session, cluster, name));
}

/** The kill switch: no new logins, and every session ended. No apply undoes it. */
export function disable(options: RoleOptions = {}): Promise<SwitchResult> {
  return visiting(options, roleNames(options), async (visit, names) => {
    // A role that the policy lists but that was never applied must not keep the others from being stopped.
    const { cluster, roles, target, provider } = await managedRoles(visit, names, true);
    const results: SwitchResult['roles'][number][] = [];
    const failures = names
      .filter((name) => cluster.roles.has(name) && !roles.some(({ role }) => role.name === name))
      .map((name) => `${ident(name)} is NOT disabled. ${unmarked(name)}`);
    for (const managed of roles) {
      const { name, login } = managed.role;
      await switchOff(visit.site.session, cluster, managed).then(
        (sessionsEnded) => results.push({ name, changed: login || managed.marker.state !== 'disabled', sessionsEnded }),
        (error: Error) => failures.push(`${ident(name)}: ${error.message}`),
      );
    }
    if (failures.length > 0)
      throw new AgentroleError([...failures, ...results.map(({ name }) => `${ident(name)} is disabled.`)].join('\n'));
    return { target, roles: results, notes: provider.notes.disable ? [provider.notes.disable] : [] };
  });
}

export function enable(options: RoleOptions = {}): Promise<SwitchResult> {
  return visiting(options, roleNames(options), async (visit, names) => {
    const { cluster, roles, target } = await managedRoles(visit, names);
    const unfinished = roles.find(({ marker }) => marker.state === 'provisioning');
    if (unfinished)
      throw new AgentroleError(`${ident(unfinished.role.name)}'s first apply did not finish. Run agentrole apply.`);
    const results = [];
    for (const managed of roles) {
      const { name, login } = managed.role;
      const changed = !login || managed.marker.state !== 'active';
      if (changed) await alterRole(visit.site.session, cluster, name, switching(managed, 'active'));
      results.push({ name, changed, sessionsEnded: 0 });
    }
    const expired = roles.filter(({ role }) => hasExpired(role));
    return {
      target,
      roles: results,
      notes: expired.map(({ role }) => `${ident(role.name)} has expired. Change limits.expires and apply.`),
    };
  });
}
