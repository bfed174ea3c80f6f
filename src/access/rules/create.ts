import { openingsOn, through } from '../finding.js';
import { holds } from '../roles.js';
import type { Rule } from '../scope.js';

// Creating needs no USAGE on the schema. A planted function or operator can capture another role's query.
export const create: Rule = ({ role, self, database, reaches }) =>
  [self, ...database.schemas.values()].flatMap((object) =>
    reaches
      .filter(({ who }) => holds(who, object, 'CREATE'))
      .map(({ who }) => {
        const openings = openingsOn(who, object, 'CREATE');
        const what = object.kind === 'schema' ? 'tables and functions' : 'schemas and extensions';
        return {
          rule: `${object.kind}-create`,
          object: object.label,
          class: 'route',
          effects: ['write'],
          message: `It can create ${what} in ${object.kind} ${object.label} ${through(role, who, openings)}.`,
          openings,
        };
      }),
  );
