import { PlanBlockedError } from '../apply/plan-blocked-error.js';
import { RolePassword } from '../apply/role-password.js';
import { managementOf, markerOf } from '../catalog/marker.js';
import { takeSnapshot } from '../catalog/take-snapshot.js';
import { type Address, findAddress, formatUrl, roleAddress } from '../connection/address.js';
import { findConnection, loginAddresses } from '../connection/credentials.js';
import { loginAs } from '../connection/login.js';
import { AgentroleError } from '../errors.js';
import { emptyPlan } from '../plan/plan.js';
import { recordedStanding } from '../plan/standing.js';
import type { Policy } from '../policy/policy.js';
import { HOSTED, type HostedKind, impliedKind, type McpUrlInput } from '../providers/index.js';
import { ident } from '../quote.js';
import { type DatabaseOptions, type PolicyChoice, passwordScope, policyOf, visiting } from './options.js';

export type UrlKind = HostedKind | 'postgres';

export interface UrlOptions extends DatabaseOptions, PolicyChoice, Omit<McpUrlInput, 'role' | 'address' | 'settings'> {
  /** By default, the detected provider's. */
  readonly kind?: UrlKind;
}

/** What is known about where the roles live, once they have been checked. */
export interface Pinning {
  readonly kind: UrlKind;
  readonly policy: Policy;
  /** The address that was connected to. Absent with no database at hand. */
  readonly admin?: Address;
  readonly settings: Readonly<Record<string, string>>;
  readonly notes: readonly string[];
}

export interface UrlResult {
  readonly role: string;
  readonly kind: UrlKind;
  /** For `postgres`, it holds the role's password. */
  readonly url: string;
  readonly notes: readonly string[];
}

/** Confirms, if there is a database to ask, that each role exists and has no open route. */
export async function pinning(options: UrlOptions): Promise<Pinning> {
  const db = typeof options.db === 'object' ? options.db : findAddress(options.db, options.env);
  const implied = impliedKind(options);
  if (!db) {
    const notes = ['No database was given, so agentrole could not confirm that the role exists and has no open route.'];
    return { kind: options.kind ?? implied ?? 'postgres', policy: await policyOf(options), settings: {}, notes };
  }
  return visiting({ ...options, db }, policyOf(options), async (visit, policy) => {
    const names = policy.roles.map(({ name }) => name);
    const input = visit.input(await takeSnapshot(visit.site, names, { signal: options.signal }));
    const { cluster, database } = input.snapshot;
    const notes: string[] = [];
    const findings = names.flatMap((name) => {
      const role = cluster.roles.get(name);
      if (!role) throw new AgentroleError(`Role ${ident(name)} does not exist yet. Run agentrole apply first.`);
      if (!markerOf(role)) notes.push(`agentrole does not manage ${ident(name)}, so no policy limits what it reads.`);
      else if (!managementOf(role, database.name)) {
        throw new AgentroleError(
          `${ident(name)} has not been applied to database ${ident(database.name)}. Run agentrole apply first.`,
        );
      }
      if (!role.login) notes.push(`${ident(name)} cannot log in at present. agentrole enable lets it.`);
      return recordedStanding(input, name).findings.filter(({ status }) => status === 'open');
    });
    if (findings.length > 0) throw new PlanBlockedError({ ...emptyPlan('apply', input.target), findings });
    const kind = options.kind ?? implied ?? input.provider.mcp ?? 'postgres';
    return { kind, policy, admin: visit.site.address, settings: cluster.settings, notes };
  });
}

/** The role's own connection string. Where there is a server to ask, its password is tried first. */
async function connectionString({ policy, admin }: Pinning, options: UrlOptions): Promise<string> {
  const [role] = policy.roles;
  if (!role) throw new AgentroleError('The policy has no role.');
  const candidates = admin
    ? await new RolePassword(role, passwordScope(policy), admin, options.env).candidates()
    : await loginAddresses(await findConnection(role.name), options.env);
  // A teammate's own URL may be the role's.
  if (admin?.password && roleAddress(admin, role.name, '').user === admin.user) candidates.unshift(admin);
  const [first] = candidates;
  if (!first) {
    throw new AgentroleError(
      `${ident(role.name)}'s password is not known here. Set a new one with agentrole rotate, or save it with agentrole login.`,
    );
  }
  if (!admin) return formatUrl(first);
  const { session, address } = await loginAs(candidates).catch((error: unknown) => {
    if (!(error instanceof Error && 'wrongPassword' in error && error.wrongPassword)) throw error;
    throw new AgentroleError(
      `The password known here for ${ident(role.name)} no longer works. Set a new one with agentrole rotate, or save the current one with agentrole login.`,
    );
  });
  await session.close();
  return formatUrl(address);
}

/** One role's URL: the provider's hosted MCP server pinned as far as it can be, or the role's connection string. */
export async function url(options: UrlOptions = {}): Promise<UrlResult> {
  const policy = await policyOf(options);
  const [role = '', ...more] = policy.roles.map(({ name }) => name);
  if (more.length > 0)
    throw new AgentroleError(
      `The policy has several roles. Choose one with --role: ${[role, ...more].map(ident).join(', ')}.`,
    );
  const pinned = await pinning({ ...options, policy });
  const { kind, admin, settings, notes } = pinned;
  if (kind === 'postgres') return { role, kind, url: await connectionString(pinned, options), notes };
  const hosted = HOSTED[kind].url({ ...options, role, address: admin, settings });
  return { role, kind, url: hosted.url, notes: [...notes, ...hosted.notes, ...(hosted.alone ? [hosted.alone] : [])] };
}
