import { isOutbound } from '../extensions.js';
import { openingsOn, through } from '../finding.js';
import { holds } from '../roles.js';
import type { Rule } from '../scope.js';

// `nextval`, `setval` and `pg_sequence_last_value` take an OID, so schema USAGE protects nothing here.
export const sequence: Rule = ({ role, database, reaches, allowed }) =>
  [...database.relations.values()]
    .filter((relation) => relation.kind === 'sequence' && !isOutbound(relation))
    .flatMap((relation) =>
      reaches.flatMap(({ who }) => {
        const writes = holds(who, relation, 'USAGE') || holds(who, relation, 'UPDATE');
        const reads = allowed && relation.extension === null && holds(who, relation, 'SELECT');
        if (!writes && !reads) return [];
        const openings = (['USAGE', 'UPDATE', 'SELECT'] as const).flatMap((privilege) =>
          openingsOn(who, relation, privilege),
        );
        return {
          rule: 'sequence',
          object: relation.label,
          class: 'route',
          effects: [writes ? 'write' : 'read'],
          message: `It can ${writes ? 'advance' : 'read'} sequence ${relation.label} ${through(role, who, openings)}.`,
          openings,
        };
      }),
    );
