import type { Privilege } from '../../catalog/acl.js';
import { markerOf } from '../../catalog/marker.js';
import type { ObjectKind } from '../../catalog/snapshot.js';
import { type Effect, openingsOn, through } from '../finding.js';
import type { Rule } from '../scope.js';

interface Kind {
  readonly rule: string;
  readonly privileges: Partial<Record<Privilege, Effect | null>>;
  readonly lets: string;
}

/** Objects outside any schema, on which holding the privilege is the whole route. */
const KINDS: Partial<Record<ObjectKind, Kind>> = {
  server: { rule: 'foreign-server', privileges: { USAGE: 'write' }, lets: 'connect through foreign server' },
  wrapper: { rule: 'foreign-wrapper', privileges: { USAGE: 'write' }, lets: 'define servers with wrapper' },
  'large-object': { rule: 'large-object', privileges: { SELECT: 'read', UPDATE: 'write' }, lets: 'open large object' },
  parameter: {
    rule: 'parameter',
    privileges: { SET: null, 'ALTER SYSTEM': 'write' },
    lets: "change the administrators' setting",
  },
};

export const grantedObject: Rule = ({ role, cluster, database, reaches }) =>
  [...database.objects, ...cluster.objects].flatMap((object) => {
    const kind = KINDS[object.kind];
    if (!kind) return [];
    // A large object that an agent made itself holds nothing of anyone else's.
    return (
      object.kind === 'large-object' && (object.owner === role || markerOf(cluster.roles.get(object.owner)))
        ? []
        : reaches
    ).flatMap(({ who }) => {
      const openings = (Object.keys(kind.privileges) as Privilege[]).flatMap((each) => openingsOn(who, object, each));
      if (openings.length === 0) return [];
      return {
        rule: kind.rule,
        object: object.label,
        class: 'route',
        effects: openings.flatMap(({ grant }) => kind.privileges[grant.privilege] ?? []),
        message: `It can ${kind.lets} ${object.label} ${through(role, who, openings)}.`,
        openings,
      };
    });
  });
