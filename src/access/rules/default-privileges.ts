import type { Privilege } from '../../catalog/acl.js';
import { markerOf } from '../../catalog/marker.js';
import type { DefaultObjects } from '../../catalog/snapshot.js';
import { ident } from '../../quote.js';
import { through } from '../finding.js';
import type { Rule } from '../scope.js';

/** Whether this privilege on a future object would be a route. Future functions are a residual. */
function opens(objects: DefaultObjects, privilege: Privilege): boolean {
  return objects === 'SCHEMAS' ? privilege === 'CREATE' : objects !== 'ROUTINES' && objects !== 'TYPES';
}

export const defaultPrivileges: Rule = ({ role, cluster, database, reaches, allowed }) =>
  database.objects.flatMap((object) => {
    const { future } = object;
    if (!future || future.creator === role || markerOf(cluster.roles.get(future.creator))) return [];
    return reaches.flatMap((reach) => {
      const { who } = reach;
      if (future.objects === 'TABLES' && future.schema !== null && !reach.canUse(future.schema)) return [];
      const openings = object.acl
        .filter(({ grantee, privilege }) => who.grantees.has(grantee) && opens(future.objects, privilege))
        .filter(({ grantee }) => grantee !== future.creator)
        .map((grant) => ({ object, grant }));
      if (openings.length === 0) return [];
      const writes = openings.some(({ grant }) => grant.privilege !== 'SELECT');
      const where = future.schema === null ? '' : ` in schema ${ident(future.schema)}`;
      return {
        rule: 'default-privileges',
        object: object.label,
        class: 'route',
        effects: writes ? ['write'] : allowed ? ['read'] : [],
        message:
          `The ${future.objects.toLowerCase()} that ${ident(future.creator)} creates${where} will be open to it ` +
          `${through(role, who, openings)}.`,
        openings,
      };
    });
  });
