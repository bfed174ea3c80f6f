import { postgres } from './postgres.js';
import type { Provider } from './provider.js';

export const PROJECT_ID_SETTING = 'neon.project_id';
export const BRANCH_ID_SETTING = 'neon.branch_id';

const copies = (fate: string, command: string) =>
  `Neon branches made since the role was created have their own copy of it, which ${fate}. ` +
  `Run "agentrole ${command}" on each of them, or delete them.`;

export const neon: Provider = {
  ...postgres,
  id: 'neon',
  label: 'Neon',
  adminGroup: 'neon_superuser',
  isPlatformRole: (name) =>
    /^(pg_|neon_)|^(cloud_admin|zenith_admin|authenticator|authenticated|anonymous)$/.test(name),
  platformSchemas: ['neon', 'neon_auth', 'neon_migration'],
  outsiderRoles: ['anonymous', 'authenticated'],
  plaintextPasswords: true,
  notes: {
    create:
      'Neon returns a connection URI for a new branch only while its parent has one role and one database. ' +
      'Scripts that create branches must now ask for the URI by role name. ' +
      'New branches get a copy of this role; existing ones do not.',
    narrow: copies('keeps its wider grants', 'apply'),
    rotate: copies('keeps the old password', 'rotate'),
    disable: copies('can still log in', 'disable'),
    destroy: copies('can still log in and read', 'destroy'),
  },
  mcp: 'neon',
  owns: ({ host }) => host.endsWith('.neon.tech'),
  settings: [PROJECT_ID_SETTING, BRANCH_ID_SETTING, 'neon.endpoint_id'],
  signatureRoles: ['neon_superuser'],
  alwaysVerify: true,
  serverName: ({ host }) => host.replace('-pooler.', '.'),
  // The proxy in front of direct hosts keeps role secrets too, not only the pooler.
  cachesPasswords: () => true,
  isWaking: ({ code, message }) =>
    code === 'ECONNRESET' || code === '08006' || /couldn't connect to compute node/i.test(message),
  connectionHint: (_address, cause) =>
    cause === 'login'
      ? 'On Neon a role that is disabled, or missing from this branch, fails in the same way.'
      : undefined,
};
