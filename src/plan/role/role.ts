// The role itself: attributes, memberships and the comment that marks it.

import type { Observation } from '../../access/finding.js';
import { ATTRIBUTES } from '../../access/rules/attribute.js';
import { formatMarker, type Marker, markerOf } from '../../catalog/marker.js';
import type { Membership, Role } from '../../catalog/snapshot.js';
import type { RolePolicy } from '../../policy/policy.js';
import { ident } from '../../quote.js';
import { list } from '../../words.js';
import type { RoleOptions } from '../change.js';
import type { Context } from '../context.js';
import type { RolePlan, Statement } from '../plan.js';
import { statement } from '../statement.js';

/** From 16 on, whoever creates a role gets ADMIN on it and nothing more. That gives no access and is not drift. */
const membersOf = ({ cluster }: Context, role: string) =>
  cluster.memberships.filter((link) => link.role === role && (link.inherit || link.set));

/** Why agentrole will not manage a role of this name. */
export function refusal(context: Context, name: string, adopt: boolean): string | undefined {
  const { cluster, database, provider, graph } = context;
  const role = cluster.roles.get(name);
  const label = ident(name);
  const another = 'Give the agent a role of another name.';
  if (name === cluster.user)
    return `${label} is the role that agentrole is connected as. ${markerOf(role) ? 'Connect as another role.' : another}`;
  if (provider.isPlatformRole(name)) return `${label} is a name that ${provider.label} reserves. ${another}`;
  if (!role || markerOf(role)) return undefined;

  if (provider.adminGroup && graph.identities(name).has(provider.adminGroup)) {
    const also = role.bypassRls ? ' and has BYPASSRLS' : '';
    return `${label} is a member of ${provider.adminGroup}${also}, as every role made in ${provider.label}'s console is, and the platform can put that back. Delete it there and let agentrole create it, or choose another name.`;
  }
  const members = membersOf(context, name).filter((link) => link.member !== cluster.user);
  if (members.length > 0)
    return `${label} has members (${list(members.map((link) => ident(link.member)))}), who would lose access. ${another}`;
  const owned = [database, ...context.snapshot.others.values()]
    .flatMap((each) => ('owned' in each ? each.owned : []))
    .find((entry) => entry.role === name);
  if (owned) return `${label} owns ${owned.object}. ${another}`;
  if (adopt) return undefined;
  return `Role ${label} exists and agentrole did not create it. --adopt takes it over, and revokes for good whatever the policy does not list.`;
}

export function actionFor(role: Role | undefined): RolePlan['action'] {
  if (!role) return 'create';
  const marker = markerOf(role);
  return !marker ? 'adopt' : marker.state === 'provisioning' ? 'resume' : 'keep';
}

function revokeMembership(context: Context, role: string, link: Membership, onlyInherit = false): Statement {
  const grantor = context.cluster.version >= 16 ? (link.grantor ?? undefined) : undefined;
  const change = { kind: 'revoke-membership', role: link.role, member: link.member, grantor, onlyInherit } as const;
  return statement(change, link.member === role ? 'closes' : 'neutral', {
    role,
    needs: context.authority.toRevoke(link),
  });
}

/** A role that inherits from ours comes under its row policies, and so loses its own writes. */
export function memberObservations(context: Context, role: string): Observation[] {
  return membersOf(context, role)
    .filter((link) => link.inherit && link.member !== context.cluster.user)
    .map(({ member }) => ({
      rule: 'member',
      object: ident(member),
      class: 'route',
      effects: [],
      message: `${ident(member)} inherits from ${ident(role)}, so the role's grants and row policies would apply to it too.`,
      fix: [`REVOKE ${ident(role)} FROM ${ident(member)}`],
    }));
}

/** Takes away what an existing role should not have, and sets its limits. */
function confine(context: Context, role: Role, { limits }: RolePolicy): Statement[] {
  const { authority, cluster } = context;
  const { name } = role;
  const alter = (options: RoleOptions, direction: Statement['direction'], needs = authority.toManage(role)) =>
    statement({ kind: 'alter-role', role: name, ...options }, direction, { role: name, needs });
  // Naming an attribute takes the right to change it, even where nothing would change.
  const statements = ATTRIBUTES.filter(({ key }) => role[key]).map(({ key, word }) =>
    alter({ without: [word] }, 'closes', authority.toRemove(role, key)),
  );
  if (role.inherit) statements.push(alter({ without: ['INHERIT'] }, 'neutral'));
  if (role.connections !== limits.connections) {
    const looser = role.connections < 0 || role.connections > limits.connections;
    statements.push(alter({ connections: limits.connections }, looser ? 'closes' : 'opens'));
  }
  const expires = limits.expires === undefined ? null : new Date(limits.expires).toISOString();
  if (role.expires !== expires) {
    const sooner = expires !== null && (role.expires === null || expires < role.expires);
    statements.push(alter({ expires }, sooner ? 'closes' : 'opens'));
  }
  for (const link of cluster.memberships) {
    if (link.member === name) statements.push(revokeMembership(context, name, link));
    else if (link.role === name && link.member === cluster.user && link.inherit && !authority.admin.superuser) {
      statements.push(revokeMembership(context, name, link, cluster.version >= 16));
    }
  }
  return statements;
}

export function mark({ cluster, authority }: Context, role: string, marker: Marker): Statement {
  const found = cluster.roles.get(role);
  return statement({ kind: 'mark-role', role, marker }, 'neutral', {
    role,
    needs: authority.toManage(found),
    expects: found?.comment ?? null,
  });
}

/** The role's statements before and after everything else. In batches, a new role cannot log in until the last. */
export function roleStatements(
  context: Context,
  policy: RolePolicy,
  marker: Marker,
  batched: boolean,
): { first: Statement[]; last: Statement[] } {
  const { name, limits } = policy;
  const role = context.cluster.roles.get(name);
  const rest = { role: name, needs: context.authority.toManage(role) };
  const active = marker.state === 'active';
  const login = statement({ kind: 'alter-role', role: name, login: active }, active ? 'opens' : 'closes', rest);
  const marked = mark(context, name, marker);
  if (!role) {
    const without = [...ATTRIBUTES.map(({ word }) => word), 'INHERIT'];
    const create = statement(
      {
        kind: 'create-role',
        role: name,
        login: !batched,
        without,
        connections: limits.connections,
        expires: limits.expires,
      },
      'opens',
      rest,
    );
    if (!batched) return { first: [create, marked], last: [] };
    const meanwhile = { ...marker, state: 'provisioning' } as const;
    return {
      first: [create, mark(context, name, meanwhile)],
      last: [{ ...login, expects: formatMarker(meanwhile) }, marked],
    };
  }
  const first = confine(context, role, policy);
  const last: Statement[] = [];
  const resuming = actionFor(role) === 'resume';
  if (role.login !== active)
    (active ? last : first).push({ ...login, expects: active && !resuming ? formatMarker(marker) : role.comment });
  if (role.comment !== formatMarker(marker)) (resuming ? last : first).push(marked);
  return { first, last };
}
