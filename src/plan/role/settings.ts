// Defaults for the role's sessions. The agent can undo all but the logging; they keep honest mistakes short.

import { PUBLIC } from '../../catalog/acl.js';
import { markerOf } from '../../catalog/marker.js';
import { sameList } from '../../collections.js';
import type { RolePolicy } from '../../policy/policy.js';
import type { Context } from '../context.js';
import type { Statement } from '../plan.js';
import { statement } from '../statement.js';

const LOGGING: Readonly<Record<string, string>> = { 'pgaudit.log': 'all', log_statement: 'all' };

/** The setting by which the server will log the role's queries: the one in place, else one that the admin may set. */
export function loggingSetting({ authority, database, cluster }: Context, role: RolePolicy): string | undefined {
  if (!role.log) return undefined;
  const current = markerOf(cluster.roles.get(role.name))?.logging;
  const usable = (name: string) => name !== 'pgaudit.log' || database.extensions.includes('pgaudit');
  const names = Object.keys(LOGGING).filter(usable);
  return names.find((name) => name === current) ?? names.find((name) => authority.canSet(name));
}

const duration = (ms: number) => (ms % 1000 === 0 ? `${ms / 1000}s` : `${ms}ms`);

const parseList = (value: string) =>
  [...value.matchAll(/"((?:[^"]|"")*)"|[^,\s]+/g)].map(([bare, quoted]) => quoted?.replaceAll('""', '"') ?? bare);

/** The search path that the role would have without ours. */
export function usualSearchPath({ cluster, database }: Context): string[] {
  const set = cluster.roleSettings.find(
    (each) => each.role === PUBLIC && each.database === database.name && each.name === 'search_path',
  );
  return parseList(set?.value ?? 'public').filter((schema) => schema !== '$user' && schema !== '');
}

export function setSetting(
  context: Context,
  role: string,
  database: string | null,
  name: string,
  values: readonly string[] | null,
): Statement[] {
  const { cluster, authority } = context;
  const current = cluster.roleSettings.find(
    (each) => each.role === role && each.database === database && each.name === name,
  );
  if (current ? values && sameList(parseList(current.value), values) : !values) return [];
  const needs =
    Object.hasOwn(LOGGING, name) && !authority.canSet(name)
      ? { who: 'a superuser' }
      : authority.toManage(cluster.roles.get(role));
  return [statement({ kind: 'role-setting', role, database, name, values }, 'neutral', { role, needs })];
}

export function roleSettings(context: Context, role: RolePolicy, searchPath: readonly string[] | null): Statement[] {
  const { name: here } = context.database;
  const defaults = {
    default_transaction_read_only: 'on',
    statement_timeout: duration(role.limits.statementTimeout),
    idle_in_transaction_session_timeout: '60s',
    lock_timeout: '5s',
  };
  const logging = loggingSetting(context, role);
  const logged = markerOf(context.cluster.roles.get(role.name))?.logging;
  return [
    ...Object.entries(defaults).flatMap(([name, value]) => [
      ...setSetting(context, role.name, null, name, [value]),
      // A setting for one database would win over ours.
      ...setSetting(context, role.name, here, name, null),
    ]),
    ...setSetting(context, role.name, here, 'search_path', searchPath),
    ...Object.entries(LOGGING).flatMap(([name, value]) =>
      name === logging || name === logged
        ? setSetting(context, role.name, null, name, name === logging ? [value] : null)
        : [],
    ),
  ];
}
