import { closure } from '../../collections.js';
import { ident } from '../../quote.js';
import type { Effect } from '../finding.js';
import type { Rule } from '../scope.js';

/** Powers that show on no object's ACL. */
const POWERS: Readonly<Record<string, readonly [Effect, string]>> = {
  pg_read_all_data: ['read', 'read every table, present and future'],
  pg_write_all_data: ['write', 'change every table, present and future'],
  pg_read_server_files: ['secret', "read the server's files"],
  pg_write_server_files: ['write', "write the server's files"],
  pg_execute_server_program: ['write', 'run programs on the server'],
  pg_read_all_stats: ['read', "read other sessions' queries, with the values in them"],
  pg_read_all_settings: ['read', 'read every server setting'],
  pg_signal_backend: ['write', "end other roles' sessions"],
  pg_create_subscription: ['write', 'create subscriptions'],
};

export const membership: Rule = ({ role, cluster, principals, planned, stripped }) => {
  if (planned || stripped) return [];
  const groupsOf = (member: string) =>
    cluster.memberships.filter((link) => link.member === member).map((link) => link.role);
  return groupsOf(role).map((group) => {
    const powers = [...closure([group], groupsOf)]
      .filter((name) => Object.hasOwn(POWERS, name) && principals.some((who) => who.grantees.has(name)))
      .flatMap((name) => [POWERS[name] ?? []].filter((power) => power.length === 2));
    const lets = powers.map(([, what]) => what).join('; ') || 'use whatever that role is granted, now or later';
    return {
      rule: 'membership',
      object: ident(group),
      class: 'route',
      effects: powers.map(([effect]) => effect),
      message: `It is a member of ${ident(group)}, so it can ${lets}.`,
      fix: [`REVOKE ${ident(group)} FROM ${ident(role)}`],
    };
  });
};
