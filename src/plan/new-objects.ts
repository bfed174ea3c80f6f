import { PUBLIC } from '../catalog/acl.js';
import type { ObjectRef } from '../catalog/snapshot.js';
import { unique } from '../collections.js';
import type { Context } from './context.js';
import type { Statement } from './plan.js';
import { dependants } from './shared/public-grants.js';
import { statement } from './statement.js';

/** Takes from an object that we create whatever the admin's default privileges would hand out on it. */
export function stripDefaults(context: Context, object: ObjectRef, schema?: string): Statement[] {
  const { database, cluster } = context;
  const objects = object.kind === 'schema' ? 'SCHEMAS' : 'TABLES';
  const grantees = database.objects
    .filter(({ future }) => future?.creator === cluster.user && future.objects === objects)
    .filter(({ future }) => future?.schema === null || future?.schema === schema)
    // The same plan may first move PUBLIC's default to the roles that rely on it.
    .flatMap((defaults) =>
      defaults.acl.flatMap(({ grantee, privilege }) => [
        grantee,
        ...(grantee === PUBLIC ? dependants(context, defaults, privilege) : []),
      ]),
    )
    .filter((grantee) => grantee !== cluster.user);
  return grantees.length === 0
    ? []
    : [statement({ kind: 'revoke', object, privileges: [], grantees: unique(grantees) })];
}
