import { postgres } from './postgres.js';
import type { Provider } from './provider.js';

export const azure: Provider = {
  ...postgres,
  id: 'azure',
  label: 'Azure Database for PostgreSQL',
  adminGroup: 'azure_pg_admin',
  isPlatformRole: (name) => /^pg_|^(azure_pg_admin|azure_superuser|azuresu|replication)$/.test(name),
  platformSchemas: ['azure_ai', 'azure_openai', 'azure_storage'],
  owns: ({ host }) => host.endsWith('.postgres.database.azure.com'),
  signatureRoles: ['azure_pg_admin'],
};
