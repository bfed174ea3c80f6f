import type { Column, Database, Oid, Relation, Routine, Tree } from '../catalog/snapshot.js';
import { closure, groupBy, memoize } from '../collections.js';

export interface Use {
  readonly relation: Relation;
  readonly columns: readonly Column[];
}

/** The relations that a tree names, with the columns it uses anywhere: in its output, its filter or its order. */
export function usesOf(tree: Tree | undefined, database: Database): Use[] {
  return [...groupBy(tree?.reads ?? [], (read) => read.relation)].flatMap(([oid, reads]) => {
    const relation = database.relations.get(oid);
    const used = (column: Column) => reads.some(({ columns }) => columns === null || columns.includes(column.number));
    return relation ? { relation, columns: relation.columns.filter(used) } : [];
  });
}

/** A view, and the views and materialized views beneath it. */
export const viewsUnder = (view: Relation, database: Database): Set<Relation> =>
  closure([view], (each) =>
    (each.view?.reads ?? []).flatMap(({ relation }) => {
      const base = database.relations.get(relation);
      return base?.view ? base : [];
    }),
  );

/** The plain views, from this one down, that can be reached through ones that pass the test. */
function viewsThrough(top: Relation, database: Database, passes: (view: Relation) => boolean): Relation[] {
  const counts = (relation?: Relation): relation is Relation => relation?.form === 'view' && passes(relation);
  const beneath = (view: Relation) => (view.view?.reads ?? []).map(({ relation }) => database.relations.get(relation));
  return [...closure([top].filter(counts), (view) => beneath(view).filter(counts))];
}

/** The views whose queries run when this relation is read. A materialized view holds results; nothing beneath it runs. */
export const liveViews = (top: Relation, database: Database): Relation[] => viewsThrough(top, database, () => true);

/** The views, from this one down, whose filters run after a reader's own predicates, which so see the rows left out. */
export const perviousViews = (top: Relation, database: Database): Relation[] =>
  viewsThrough(top, database, ({ view }) => !view?.barrier && !view?.closed).filter(({ view }) => view?.filters);

/**
 * Everything that a view draws on, at any depth. A materialized view also holds what its functions read, since they ran
 * as its owner; `opaque` are those of them whose bodies are only text.
 */
export function sourcesOf(view: Relation, database: Database): { uses: Use[]; opaque: Routine[] } {
  const beneath = (tree: Tree) => tree.reads.flatMap(({ relation }) => database.relations.get(relation)?.view ?? []);
  const called = (tree: Tree) => tree.calls.flatMap((oid) => database.routines.get(oid) ?? []);
  const views = [...viewsUnder(view, database)];
  const materialized = views.flatMap((each) => (each.form === 'view' ? [] : (each.view ?? [])));
  const stored = [
    ...closure<Tree>(materialized, (tree) => [...beneath(tree), ...called(tree).flatMap(({ body }) => body ?? [])]),
  ];
  const trees = new Set([...views.flatMap((each) => each.view ?? []), ...stored]);
  return {
    uses: [...trees].flatMap((tree) => usesOf(tree, database)),
    opaque: stored
      .flatMap(called)
      .filter((each) => !each.body && !each.builtin && !each.immutable && each.extension === null),
  };
}

/** Only these can have row security. */
export const isTable = ({ form }: Pick<Relation, 'form'>): boolean => form === 'table' || form === 'partitioned table';

export const ancestorsOf = (table: Relation, database: Database): Relation[] =>
  table.parents.length === 0
    ? []
    : [...closure([table], (each) => each.parents.flatMap((oid) => database.relations.get(oid) ?? []))].slice(1);

/** Returns a function from a view to the routines that reading it runs with the reader's own EXECUTE privilege. */
export function routinesBehind(database: Database): (view: Relation) => Routine[] {
  const calls = groupBy(database.calls, (call) => `${call.from} ${call.caller}`);
  const callees = (from: string, oid: Oid) =>
    (calls.get(`${from} ${oid}`) ?? []).flatMap(({ routine }) => database.routines.get(routine) ?? []);
  return memoize((view) => {
    const direct = liveViews(view, database).flatMap((each) => callees('view', each.oid));
    return [...closure(direct, (routine) => (routine.definer ? [] : callees('routine', routine.oid)))];
  });
}
