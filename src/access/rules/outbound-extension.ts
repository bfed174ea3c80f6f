import { groupBy } from '../../collections.js';
import { ident } from '../../quote.js';
import { isOutbound, OUTBOUND_EXTENSIONS } from '../extensions.js';
import { openingsOn, through } from '../finding.js';
import type { Rule } from '../scope.js';

const ON_RELATIONS = [
  'SELECT',
  'INSERT',
  'UPDATE',
  'DELETE',
  'TRUNCATE',
  'TRIGGER',
  'REFERENCES',
  'MAINTAIN',
  'USAGE',
] as const;

export const outboundExtension: Rule = ({ role, database, reaches }) => {
  if (!database.extensions.some((name) => Object.hasOwn(OUTBOUND_EXTENSIONS, name))) return [];
  return reaches.flatMap(({ who, runs, relations }) => {
    const reached = [...runs.map((run) => run.gate), ...relations.keys()].filter(isOutbound);
    return [...groupBy(reached, (object) => object.extension ?? '')].flatMap(([extension, objects]) => {
      const openings = objects.flatMap((object) =>
        (object.kind === 'routine' ? (['EXECUTE'] as const) : ON_RELATIONS).flatMap((privilege) =>
          openingsOn(who, object, privilege),
        ),
      );
      if (openings.length === 0) return [];
      return {
        rule: 'extension',
        object: ident(extension),
        class: 'route',
        effects: ['write'],
        message: `It can use ${extension} ${through(role, who, openings)}, and so ${OUTBOUND_EXTENSIONS[extension]}.`,
        openings,
        advice: `Or drop the extension, or keep it in a schema on which the role has no USAGE.`,
      };
    });
  });
};
