import { postgres } from './postgres.js';
import type { Provider } from './provider.js';

export const rds: Provider = {
  ...postgres,
  id: 'rds',
  label: 'Amazon RDS',
  adminGroup: 'rds_superuser',
  isPlatformRole: (name) => /^(pg_|rds_)|^rds\w*admin$/.test(name),
  platformSchemas: ['aws_commons', 'aws_lambda', 'aws_ml', 'aws_s3', 'rds_tools'],
  owns: ({ host }) => /\.rds\.(amazonaws\.com|[\w-]+\.amazonaws\.com\.cn)$/.test(host),
  signatureRoles: ['rds_superuser'],
  connectionHint: (_address, cause) =>
    cause === 'certificate' ? "RDS signs with its own CA: download AWS's certificate bundle for RDS." : undefined,
};
