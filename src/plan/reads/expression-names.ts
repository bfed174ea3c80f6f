// What the names in a policy's conditions and masks stand for.

import { isSealed } from '../../access/own-objects.js';
import type { Database, Oid, Relation, RowPolicy, Tree } from '../../catalog/snapshot.js';
import { unique } from '../../collections.js';
import type { Expression } from '../../policy/policy.js';
import type { Read } from './selection.js';

/** Where the names in a table's expressions are looked up, whoever runs the plan. */
export const searchPathFor = (table: Relation): string[] =>
  unique([table.schema, 'public', ...table.columns.flatMap((column) => column.extensionSchema ?? [])]);

export const expressionsOf = (read: Read): Expression[] =>
  [read.condition, ...read.masks.values()].filter((each) => typeof each === 'object');

/** Nearly every type defines these, so their names say nothing. The check before COMMIT sees which one was chosen. */
const COMMON_OPERATORS = /^([<>=+*/%-]|<>|<=|>=|\|\||!?~~?\*?|@>|<@|&&)$/;

/** What an expression will refer to, judged by its names before the server has stored it. */
export function treeByNames(database: Database, table: Relation, expression: Expression): Tree {
  const path = ['pg_catalog', ...searchPathFor(table)];
  const named = (parts: readonly string[]) => (object: { schema: string; name: string }) =>
    object.name === parts.at(-1) && (parts.length > 1 ? object.schema === parts.at(-2) : path.includes(object.schema));
  const operators = expression.operators.filter((parts) => !COMMON_OPERATORS.test(parts.at(-1) ?? ''));
  const relations = expression.relations.map((parts) => {
    const found = [...database.relations.values()].filter(named(parts));
    return { parts, first: found.sort((a, b) => path.indexOf(a.schema) - path.indexOf(b.schema))[0] };
  });
  // Where there is no such column, `orders.total` calls total(orders).
  const isColumn = (name: string) =>
    [table, ...relations.map(({ first }) => first)].some((each) =>
      each?.columns.some((column) => column.name === name),
    );
  const dotted = expression.dotted.filter((name) => !isColumn(name)).map((name) => [name]);
  return {
    calls: [
      ...[...expression.calls, ...dotted].flatMap((parts) =>
        [...database.routines.values()].filter(named(parts)).map(({ oid }) => oid),
      ),
      ...operators.flatMap((parts) => database.operators.filter(named(parts)).map(({ routine }) => routine)),
    ],
    reads: relations.flatMap(({ parts, first }) => {
      const isCatalog = parts.some((part) => part.startsWith('pg_') || part === 'information_schema');
      if (!first) return isCatalog ? { relation: '0', columns: null } : [];
      const used = first.columns.filter(({ name }) => expression.columns.includes(name));
      return { relation: first.oid, columns: used.map(({ number }) => number) };
    }),
  };
}

/** Stored SQL follows a renamed column. The numbers make a new column under the old name count as a change. */
export function sourceOf(
  database: Database,
  table: Relation,
  sql: string,
  columns: readonly string[],
  expressions: readonly Expression[],
): string {
  const own = table.columns.filter(({ name }) => columns.includes(name)).map(({ number }) => number);
  const others = expressions.flatMap((each) => treeByNames(database, table, each).reads.map((read) => read.columns));
  return [sql, own, ...others].join('\n');
}

export const conditionSource = (database: Database, table: Relation, condition: Expression): string =>
  sourceOf(database, table, condition.text, condition.columns, [condition]);

/** It follows a renamed table or function too. False once another has taken the name. */
export function stillMeans(database: Database, table: Relation, stored: Tree, expression: Expression): boolean {
  const { reads, calls } = treeByNames(database, table, expression);
  const routines = (oids: readonly Oid[]) =>
    oids.flatMap((oid) => database.routines.get(oid) ?? []).filter(({ builtin }) => !builtin);
  const [now, then] = [routines(calls), routines(stored.calls)];
  const replaced =
    now.some(({ name }) => !then.some((each) => each.name === name)) && then.some((each) => !now.includes(each));
  return (
    !replaced &&
    reads.every(({ relation }) => relation === '0' || stored.reads.some((each) => each.relation === relation))
  );
}

/** Whether the policy is the one that we made from this condition, and means what the condition now says. */
export const isStoredAs = (database: Database, table: Relation, policy: RowPolicy, condition: Expression): boolean =>
  isSealed(policy.comment, policy.hash, conditionSource(database, table, condition)) &&
  stillMeans(database, table, policy, condition);
