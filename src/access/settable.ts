import { SETTABLE_FUNCTIONS } from '../catalog/builtins.js';
import type { Database, Routine, Tree } from '../catalog/snapshot.js';
import { closure } from '../collections.js';

/** `pg_settings` and the like are not in the snapshot, as everyone can read them. */
const readsCatalog = (tree: Tree, database: Database) =>
  tree.reads.some(({ relation }) => !database.relations.has(relation));

export interface UntrustedInput {
  readonly what: string;
  /** It is known to be in the role's hands, rather than merely out of our sight. */
  readonly settable: boolean;
}

function distrust(routine: Routine): UntrustedInput | [] {
  if (routine.builtin) {
    return SETTABLE_FUNCTIONS.includes(routine.name)
      ? { what: `${routine.name}(), which the role can steer`, settable: true }
      : [];
  }
  if (routine.body || (routine.extension && routine.immutable)) return [];
  // Postgres records no dependency on a built-in support function, `current_setting` included.
  if (routine.form === 'aggregate')
    return { what: `aggregate ${routine.label}, which may run anything`, settable: false };
  if (routine.readsSetting)
    return { what: `${routine.label}, which reads a setting that the role can set itself`, settable: true };
  return {
    what: `${routine.label}, whose body Postgres keeps only as text (write it with RETURN or BEGIN ATOMIC)`,
    settable: false,
  };
}

/** What makes a row condition no filter: a value in the role's own hands, or code that we cannot see into. */
export function untrustedInput(start: Tree, database: Database): UntrustedInput | undefined {
  const trees = closure([start], (tree): Tree[] => [
    ...tree.calls.flatMap((oid) => database.routines.get(oid)?.body ?? []),
    ...tree.reads.flatMap(({ relation }) => {
      const base = database.relations.get(relation);
      return base?.form === 'view' && base.view ? base.view : [];
    }),
  ]);
  const inputs = [...trees].flatMap((tree) => [
    ...tree.calls.flatMap((oid) => database.routines.get(oid) ?? []).flatMap(distrust),
    ...(readsCatalog(tree, database)
      ? [{ what: "a system catalog, which can show the role's own settings", settable: false }]
      : []),
  ]);
  return inputs.find(({ settable }) => settable) ?? inputs[0];
}
