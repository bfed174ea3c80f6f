import type { Address } from '../connection/address.js';
import { postgres } from './postgres.js';
import type { Endpoint, Provider } from './provider.js';

/** The Supabase CLI's pooler runs on loopback, where only its fixed tenant gives it away. */
const isLocalPooler = ({ user }: Endpoint) => Boolean(user?.endsWith('.pooler-dev'));

const isSupavisor = (address: Address) => address.host.endsWith('.pooler.supabase.com') || isLocalPooler(address);

/** Supavisor splits the user name at its last dot. */
function splitUser(address: Address): { role: string; tenant?: string } {
  const dot = isSupavisor(address) ? address.user.lastIndexOf('.') : -1;
  return dot < 0 ? { role: address.user } : { role: address.user.slice(0, dot), tenant: address.user.slice(dot + 1) };
}

const directRef = (host: string) => /^db\.([a-z0-9]+)\.supabase\.co$/.exec(host)?.[1];

export const projectRefOf = (address: Address): string | undefined =>
  directRef(address.host) ?? splitUser(address).tenant;

const PLATFORM_ROLES =
  /^(pg_|supabase_|pgsodium_|cli_login_)|^(postgres|anon|authenticated|authenticator|service_role|dashboard_user|pgbouncer|pgtle_admin)$/;

export const supabase: Provider = {
  ...postgres,
  id: 'supabase',
  label: 'Supabase',
  isPlatformRole: (name) => PLATFORM_ROLES.test(name),
  platformSchemas: `_analytics _realtime _supavisor auth cron extensions graphql graphql_public net pgbouncer pgmq
    pgmq_public pgsodium pgsodium_masks pgtle realtime storage supabase_functions supabase_migrations vault`.split(
    /\s+/,
  ),
  outsiderRoles: ['anon', 'authenticated'],
  notes: {
    rotate: "Supabase's pooler may accept the old password, and refuse the new one, for a short while.",
  },
  mcp: 'supabase',
  owns: (endpoint) => /\.supabase\.(co|com)$/.test(endpoint.host) || isLocalPooler(endpoint),
  settings: ['supautils.privileged_role', 'supautils.privileged_role_allowed_configs'],
  delegatedSettings: (settings) => ({
    role: settings['supautils.privileged_role'] ?? 'postgres',
    names: settings['supautils.privileged_role_allowed_configs']?.split(/\s*,\s*/) ?? [],
  }),
  signatureRoles: ['supabase_admin', 'authenticator'],
  serverName: (address) => projectRefOf(address) ?? address.host,
  loginName(address, role) {
    const { tenant } = splitUser(address);
    return tenant === undefined ? role : `${role}.${tenant}`;
  },
  roleName: (address) => splitUser(address).role,
  cachesPasswords: (address) => isSupavisor(address) || address.port === 6543,
  connectionHint(address, cause) {
    if (cause === 'certificate') {
      return "Supabase signs with its own CA: download the certificate from the project's database settings.";
    }
    const ref = directRef(address.host);
    if (cause === 'unreachable' && ref) {
      return (
        "Supabase's direct host has only an IPv6 address, which many networks and CI runners cannot reach. " +
        `Use the session pooler's URL from the dashboard's Connect panel (user ${address.user}.${ref}, port 5432).`
      );
    }
    if (cause === 'login' && isSupavisor(address)) {
      return "On Supabase's pooler the user is ROLE.PROJECT_REF, and the host must be the one that the dashboard shows.";
    }
    return undefined;
  },
};
