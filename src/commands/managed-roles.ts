import { RoleGraph } from '../access/roles.js';
import type { Visit } from '../apply/visit.js';
import { type Marker, markerOf } from '../catalog/marker.js';
import type { Role } from '../catalog/snapshot.js';
import { readCluster } from '../catalog/take-snapshot.js';
import { AgentroleError } from '../errors.js';
import { toManageRole } from '../plan/authority.js';
import { ident } from '../quote.js';
import { didYouMean } from '../suggest.js';
import type { DatabaseOptions, PolicyChoice } from './options.js';

export type RoleOptions = DatabaseOptions & PolicyChoice;

export interface Managed {
  readonly role: Role;
  readonly marker: Marker;
}

export const unmarked = (name: string): string =>
  `Its comment does not mark it as agentrole's. If that was lost, ALTER ROLE ${ident(name)} NOLOGIN stops its logins, and apply --adopt takes it over again.`;

/** The named roles, once it is clear that they are ours and that the connected role may alter them. */
export async function managedRoles(visit: Visit, names: readonly string[], skipOthers = false) {
  const cluster = await readCluster(visit.site.session, visit.options.signal);
  const place = visit.place(cluster);
  if (cluster.standby)
    throw new AgentroleError('This server is a standby, which takes no changes. Connect to the primary.');
  const ours = [...cluster.roles.values()].filter(markerOf).map(({ name }) => name);
  const present =
    skipOthers && names.some((name) => ours.includes(name)) ? names.filter((name) => ours.includes(name)) : names;
  const roles = present.map((name): Managed => {
    const role = cluster.roles.get(name);
    const marker = markerOf(role);
    const hint =
      (role && ` ${unmarked(name)}`) ||
      didYouMean(name, ours) ||
      (ours.length > 0 ? ` It manages ${ours.map(ident).join(', ')}.` : '');
    if (!role || !marker) throw new AgentroleError(`agentrole manages no role ${ident(name)} on this server.${hint}`);
    const needs = toManageRole(cluster, new RoleGraph(cluster, cluster.database), role);
    if (!needs) return { role, marker };
    const fix = needs.grant ? `, or run: ${needs.grant}` : '.';
    throw new AgentroleError(`${ident(cluster.user)} may not alter ${ident(name)}. Have ${needs.who} do this${fix}`);
  });
  return { cluster, roles, ...place };
}
