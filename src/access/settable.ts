import { SETTABLE_FUNCTIONS } from '../catalog/builtins.js';
import type { Database, Routine, Tree } from '../catalog/snapshot.js';
import { closure } from '../collections.js';

/** `pg_settings` and the like are not in the snapshot, as everyone can read them. */
const readsCatalog = (tree: Tree, database: Database) =>
  tree.reads.some(({ relation }) => !database.relations.has(relation));

function distrust(routine: Routine): string | undefined {
  if (routine.builtin) {
    return SETTABLE_FUNCTIONS.includes(routine.name) ? `${routine.name}(), which the role can steer` : undefined;
  }
  if (routine.body || routine.form === 'aggregate' || (routine.extension && routine.immutable)) return undefined;
  if (routine.schema === 'auth') return `${routine.label}, which reads a setting that the role can set itself`;
  return `${routine.label}, whose body Postgres keeps only as text (write it with RETURN or BEGIN ATOMIC)`;
}

/** What makes a row condition no filter: a value in the role's own hands, or code that we cannot see into. */
export function untrustedInput(start: Tree, database: Database): string | undefined {
  const trees = closure([start], (tree): Tree[] => [
    ...tree.calls.flatMap((oid) => database.routines.get(oid)?.body ?? []),
    ...tree.reads.flatMap(({ relation }) => {
      const base = database.relations.get(relation);
      return base?.form === 'view' && base.view ? base.view : [];
    }),
  ]);
  for (const tree of trees) {
    if (readsCatalog(tree, database)) return 'a system catalog, which shows settings that the role can set itself';
    for (const oid of tree.calls) {
      const routine = database.routines.get(oid);
      const reason = routine && distrust(routine);
      if (reason) return reason;
    }
  }
  return undefined;
}
