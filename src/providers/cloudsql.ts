import { postgres } from './postgres.js';
import type { Provider } from './provider.js';

export const cloudsql: Provider = {
  ...postgres,
  id: 'cloudsql',
  label: 'Cloud SQL',
  adminGroup: 'cloudsqlsuperuser',
  isPlatformRole: (name) => /^(pg_|cloudsql)/.test(name),
  platformSchemas: ['google_ml', 'google_vacuum_mgmt'],
  owns: ({ host }) => host.startsWith('/cloudsql/'),
  signatureRoles: ['cloudsqlsuperuser'],
};
