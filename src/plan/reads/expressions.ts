// The SQL that users write in a policy: row conditions and masks.

import { conditionOf, isSealed } from '../../access/own-objects.js';
import { untrustedInput } from '../../access/settable.js';
import type { Database, Oid, Relation, Routine, Tree } from '../../catalog/snapshot.js';
import { closure, unique } from '../../collections.js';
import type { Diagnostic, Expression } from '../../policy/policy.js';
import { ident } from '../../quote.js';
import type { Context } from '../context.js';
import type { Located, Read, Selection } from './selection.js';
import { isPublic } from './view-reads.js';

/** Where the names in a table's expressions are looked up, whoever runs the plan. */
export const searchPathFor = (table: Relation): string[] =>
  unique([table.schema, 'public', ...table.columns.flatMap((column) => column.extensionSchema ?? [])]);

export const expressionsOf = (read: Read): Expression[] =>
  [read.condition, ...read.masks.values()].filter((each) => typeof each === 'object');

/** Stored SQL follows a renamed column. The numbers make a new column under the old name count as a change. */
export function sourceOf(table: Relation, sql: string, columns: readonly string[]): string {
  const numbers = table.columns.filter(({ name }) => columns.includes(name)).map(({ number }) => number);
  return `${sql}\n${numbers.join(' ')}`;
}

export const conditionSource = (table: Relation, { text, columns }: Expression): string =>
  sourceOf(table, text, columns);

/** Nearly every type defines these, so their names say nothing. The check before COMMIT sees which one was chosen. */
const COMMON_OPERATORS = /^([<>=+*/%-]|<>|<=|>=|\|\||!?~~?\*?|@>|<@|&&)$/;

/** What an expression will refer to, judged by its names before the server has stored it. */
function treeByNames(database: Database, table: Relation, expression: Expression): Tree {
  const path = ['pg_catalog', ...searchPathFor(table)];
  const named = (parts: readonly string[]) => (object: { schema: string; name: string }) =>
    object.name === parts.at(-1) && (parts.length > 1 ? object.schema === parts.at(-2) : path.includes(object.schema));
  const operators = expression.operators.filter((parts) => !COMMON_OPERATORS.test(parts.at(-1) ?? ''));
  return {
    calls: [
      ...expression.calls.flatMap((parts) =>
        [...database.routines.values()].filter(named(parts)).map(({ oid }) => oid),
      ),
      ...operators.flatMap((parts) => database.operators.filter(named(parts)).map(({ routine }) => routine)),
    ],
    reads: expression.relations.flatMap((parts) => {
      const found = [...database.relations.values()].filter(named(parts));
      const [first] = found.sort((a, b) => path.indexOf(a.schema) - path.indexOf(b.schema));
      const isCatalog = parts.some((part) => part.startsWith('pg_') || part === 'information_schema');
      if (!first) return isCatalog ? { relation: '0', columns: null } : [];
      const used = first.columns.filter(({ name }) => expression.columns.includes(name));
      return { relation: first.oid, columns: used.map(({ number }) => number) };
    }),
  };
}

/** A policy's subqueries run with the role's own rights. */
function unreadable({ database }: Context, selection: Selection, table: Relation, tree: Tree): string | undefined {
  for (const { relation, columns } of tree.reads) {
    const base = database.relations.get(relation);
    const read = selection.reads.get(relation);
    if (!base) continue;
    if (base === table) return 'reads its own table, which Postgres refuses in a row policy';
    if (!read || read.viaView) return `reads ${base.label}, which the role cannot`;
    const column = base.columns.find(
      (each) => (columns?.includes(each.number) ?? true) && !read.columns.includes(each),
    );
    if (column) return `reads ${base.label}.${ident(column.name)}, which the role cannot`;
  }
  return undefined;
}

const TEXT_TYPES = ['text', 'varchar', 'bpchar', 'citext', 'name'];
const PARSERS = ['to_date', 'to_timestamp', 'to_number', 'decode'];

/** A failed conversion quotes its input in the error. */
function quotesOnError(table: Relation, mask: Expression): boolean {
  const textual = (name: string) => table.columns.some((each) => each.name === name && 'SU'.includes(each.category));
  return (
    mask.casts.some(({ type, columns }) => !TEXT_TYPES.includes(type) && columns.some(textual)) ||
    mask.calls.some((parts) => PARSERS.includes(parts.at(-1) ?? ''))
  );
}

export interface ExpressionReview {
  readonly errors: Diagnostic[];
  readonly observations: Located[];
  /** The routines that the expressions call. */
  readonly routines: Set<Oid>;
}

export function reviewExpressions(context: Context, selection: Selection): ExpressionReview {
  const { database } = context;
  const review: ExpressionReview = { errors: [], observations: [], routines: new Set() };
  const routinesIn = (tree?: Tree) => (tree?.calls ?? []).flatMap((oid) => database.routines.get(oid) ?? []);

  for (const read of selection.reads.values()) {
    const table = read.relation;
    for (const expression of expressionsOf(read)) {
      const { at } = expression;
      const isCondition = expression === read.condition;
      const [key, what] = isCondition ? ['rows', 'condition'] : ['mask', 'mask'];
      const fail = (reason: string) =>
        review.errors.push({ message: `${key}: the ${what} on ${table.label} ${reason}.`, at });
      const report = (rule: string, object: string, message: string, advice: string) =>
        review.observations.push({ rule, object, class: 'route', effects: ['bypass'], message, advice, at });

      const stored = isCondition && !read.viaView ? conditionOf(selection.role.name, table) : undefined;
      const current = stored && isSealed(stored.comment, stored.hash, conditionSource(table, expression));
      const tree = current ? stored : treeByNames(database, table, expression);
      const input = untrustedInput(tree, database);
      if (input)
        report(what, table.label, `The ${what} on ${table.label} rests on ${input}.`, 'Write the values into it.');

      const called = closure<Routine>(routinesIn(tree), (each) => (each.definer ? [] : routinesIn(each.body)));
      for (const routine of called) {
        review.routines.add(routine.oid);
        if (!isPublic(routine, 'EXECUTE') && !routine.definer)
          fail(`calls ${routine.label}, which the role may not run`);
        if (!routine.definer) continue;
        report(
          'definer-function',
          routine.label,
          `The ${what} on ${table.label} calls SECURITY DEFINER function ${routine.label}.`,
          'With view: true, a subquery can read what the role cannot.',
        );
      }

      const reason = read.viaView ? undefined : unreadable(context, selection, table, tree);
      if (reason) fail(`${reason}. With view: true it runs with the admin's rights instead`);
      if (isCondition) continue;
      const withheld = read.withheld.find(
        ({ column, reason }) => reason !== 'not under columns' && expression.columns.includes(column),
      );
      if (withheld) fail(`uses ${ident(withheld.column)}, which is withheld`);
      if (quotesOnError(table, expression)) {
        report(
          'mask',
          table.label,
          `A mask on ${table.label} converts text, and the error for a bad value would quote it.`,
          'Keep the result as text.',
        );
      }
    }
  }
  return review;
}
