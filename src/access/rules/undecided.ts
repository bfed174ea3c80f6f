import { groupBy } from '../../collections.js';
import { ident } from '../../quote.js';
import { list } from '../../words.js';
import type { Observation } from '../finding.js';
import type { Rule } from '../scope.js';

const observation = (rule: string, object: string, message: string): Observation => ({
  rule,
  object,
  class: 'undecided',
  effects: [],
  message,
});

/** Code in these languages is not bound by Postgres's privileges, so only reading it would tell. */
export const untrustedLanguage: Rule = ({ reaches }) => {
  const routines = reaches
    .flatMap(({ runs }) => runs.map((run) => run.routine))
    .filter((each) => !each.trustedLanguage && !each.builtin && !each.definer && each.extension === null)
    // Aggregates and range constructors are stored as `internal`.
    .filter(
      (each) => each.language !== 'internal' || !/^(aggregate_dummy|(multi)?range_constructor)/.test(each.symbol ?? ''),
    );
  return [...groupBy(routines, (each) => each.language)].map(([language, group]) =>
    observation(
      'untrusted-language',
      ident(language),
      `It can run ${list(group.map((each) => each.label))}, written in ${language}, which privileges do not confine.`,
    ),
  );
};

/** Postgres runs these for any role, with no EXECUTE check. */
export const implicitDefiner: Rule = ({ database, reaches }) =>
  database.calls.flatMap(({ from, routine: oid }) => {
    const routine = database.routines.get(oid);
    if (!routine?.definer || routine.extension !== null || reaches.length === 0) return [];
    if (from !== 'other' && from !== 'event trigger') return [];
    const when = from === 'other' ? 'an operator class or the like calls it' : 'an event trigger fires on its DDL';
    return observation(
      'implicit-definer',
      routine.label,
      `SECURITY DEFINER function ${routine.label} runs when ${when}.`,
    );
  });
