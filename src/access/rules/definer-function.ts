import { ident } from '../../quote.js';
import { isOutbound, isStatisticsHelper } from '../extensions.js';
import { type Observation, openingsOn, through } from '../finding.js';
import type { Rule } from '../scope.js';

export const definerFunction: Rule = ({ role, reaches }) =>
  reaches.flatMap(({ who, runs }) =>
    runs
      .filter(({ routine }) => routine.definer && routine.owner !== who.name && !isOutbound(routine))
      .map(({ routine, gate, via }): Observation => {
        if (isStatisticsHelper(routine)) {
          const message = 'It can ask PostGIS for the estimated bounding box of any geometry column.';
          return { rule: 'extension-data', object: 'postgis', class: 'residual', effects: [], message };
        }
        const openings = openingsOn(who, gate, 'EXECUTE');
        const use = routine.returns === 'trigger' ? 'attach to a table of its own' : 'run';
        return {
          rule: 'definer-function',
          object: gate.label,
          class: 'route',
          effects: ['read', 'write'],
          message:
            `It can ${use} SECURITY DEFINER ${routine.form} ${routine.label} ${through(role, who, openings)}` +
            `${via ? `, by way of ${via}` : ''}. That runs as ${ident(routine.owner)}.`,
          openings,
        };
      }),
  );
