import { ADVISORY_LOCK_FUNCTIONS, LARGE_OBJECT_FUNCTIONS, WAL_MESSAGE_FUNCTIONS } from '../../catalog/builtins.js';
import { type Observation, type Opening, openingsOn } from '../finding.js';
import type { Rule } from '../scope.js';

const residual = (object: string, message: string, openings?: readonly Opening[]): Observation => ({
  rule: 'residual',
  object,
  class: 'residual',
  effects: [],
  message,
  openings,
});

const BY_FUNCTION = [
  ['large-objects', LARGE_OBJECT_FUNCTIONS, 'It can create large objects of its own.'],
  ['wal-messages', WAL_MESSAGE_FUNCTIONS, 'It can write messages to the WAL.'],
  ['advisory-locks', ADVISORY_LOCK_FUNCTIONS, 'It can take advisory locks.'],
] as const;

/** Postgres has no privilege for these. */
const ALWAYS = [
  residual('notify', 'It can LISTEN and NOTIFY.'),
  residual('own-settings', 'It can change its own password and settings, timeouts included.'),
  residual('catalogs', 'It can read the catalogs: names, comments, function bodies and row estimates.'),
  residual('table-locks', 'An open query of its own holds up ALTER TABLE.'),
  residual('explain', 'EXPLAIN ANALYZE tells it how many rows a condition filters out.'),
  residual('future-functions', 'A SECURITY DEFINER function created later is open to it until the next apply.'),
];

export const residuals: Rule = ({ self, reaches }) => {
  const closable = reaches.flatMap(({ who, runs }) => [
    residual('temp-tables', 'It can create temporary tables.', openingsOn(who, self, 'TEMPORARY')),
    ...BY_FUNCTION.map(([object, names, message]) => {
      const routines = runs.map((run) => run.routine).filter((each) => each.builtin && names.includes(each.name));
      return residual(
        object,
        message,
        routines.flatMap((routine) => openingsOn(who, routine, 'EXECUTE')),
      );
    }),
  ]);
  return [...closable.filter(({ openings }) => openings?.length), ...ALWAYS];
};
