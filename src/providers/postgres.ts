import type { Provider } from './provider.js';

/** Stock behaviour. Every other profile states only how it differs. */
export const postgres: Provider = {
  id: 'postgres',
  label: 'PostgreSQL',
  isPlatformRole: (name) => name.startsWith('pg_'),
  platformSchemas: [],
  // The names that PostgREST's set-ups use, wherever they run.
  outsiderRoles: ['anon', 'anonymous', 'authenticated', 'web_anon'],
  plaintextPasswords: false,
  notes: {},
  owns: () => false,
  settings: [],
  signatureRoles: [],
  alwaysVerify: false,
  serverName: ({ host }) => host,
  loginName: (_address, role) => role,
  roleName: (address) => address.user,
  cachesPasswords: () => false,
  isWaking: () => false,
  connectionHint: () => undefined,
};
