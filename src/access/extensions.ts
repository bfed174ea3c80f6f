import type { Relation, Routine } from '../catalog/snapshot.js';

/** Extensions through which a role with no privilege on any table can still act, and what they let it do. */
export const OUTBOUND_EXTENSIONS: Readonly<Record<string, string>> = {
  dblink: 'open connections, to other servers and to this one',
  pg_net: 'send HTTP requests, and read queued requests and their responses',
  http: 'send HTTP requests',
  pg_curl: 'send HTTP requests',
  aws_s3: 'send data to S3',
  aws_lambda: 'invoke Lambda functions',
  azure_storage: 'send data to Azure Storage',
  pg_cron: 'schedule jobs',
  pg_background: 'run statements in background workers',
  plproxy: 'run statements on other servers',
};

/** These are reported once for the extension, not object by object. */
export const isOutbound = ({ extension }: Relation | Routine): boolean =>
  extension !== null && Object.hasOwn(OUTBOUND_EXTENSIONS, extension);

/** SECURITY DEFINER only so as to read the planner's statistics; it returns a bounding box. */
export const isStatisticsHelper = (routine: Routine): boolean =>
  routine.extension === 'postgis' && /^st_estimated_?extent$/.test(routine.name);
