// Whether the SQL that users write in a policy, its row conditions and masks, is sound.

import { usesOf } from '../../access/lineage.js';
import { conditionOf } from '../../access/own-objects.js';
import { rowSecurityApplies } from '../../access/roles.js';
import { untrustedInput } from '../../access/settable.js';
import type { Oid, Relation, Routine, Tree } from '../../catalog/snapshot.js';
import { closure, unique } from '../../collections.js';
import type { Diagnostic, Expression } from '../../policy/policy.js';
import { ident } from '../../quote.js';
import type { Context } from '../context.js';
import { ownViewsByName, servesAsWritten, viewNames } from '../role/views.js';
import { isTemporal, quotesOnError, steeringSetting } from './conversions.js';
import { expressionsOf, isStoredAs, treeByNames } from './expression-names.js';
import type { Located, Read, Selection } from './selection.js';
import { applicable } from './table-reads.js';
import { isPublic } from './view-reads.js';

/** A policy's subqueries run with the role's own rights, and under the other tables' policies. */
function faultInPolicy(
  { database }: Context,
  { role, reads }: Selection,
  table: Relation,
  tree: Tree,
): string | undefined {
  const basesOf = (trees: readonly Tree[]) =>
    trees.flatMap((each) => usesOf(each, database).map((use) => use.relation));
  const onward = (base: Relation) => {
    const read = reads.get(base.oid);
    const own = read?.condition && !read.viaView ? [treeByNames(database, base, read.condition)] : [];
    return basesOf([
      ...own,
      ...(base.rowSecurity ? applicable(role.name, base) : []),
      ...(base.view ? [base.view] : []),
    ]);
  };
  if (closure(basesOf([tree]), onward).has(table))
    return 'leads back to its own table, which Postgres refuses in a row policy';
  for (const { relation: base, columns } of usesOf(tree, database)) {
    const read = reads.get(base.oid);
    if (!read || read.viaView) return `reads ${base.label}, which the role cannot`;
    const column = columns.find((each) => !read.columns.includes(each));
    if (column) return `reads ${base.label}.${ident(column.name)}, which the role cannot`;
  }
  return undefined;
}

export interface ExpressionReview {
  readonly errors: Diagnostic[];
  readonly observations: Located[];
  /** The routines that the expressions call. */
  readonly routines: Set<Oid>;
}

const SETTING_ADVICE = {
  TimeZone: "Fix the zone, as in (created_at AT TIME ZONE 'UTC')::date or (now() AT TIME ZONE 'UTC')::date.",
  DateStyle: 'Use extract or to_char in place of a conversion to text.',
};

/** What each of a read's expressions refers to. Only the stored tree shows the function behind an operator or a cast. */
function treesOf({ database }: Context, role: string, read: Read, ownView: Relation | undefined): [Expression, Tree][] {
  const { relation: table, condition } = read;
  const stored = read.viaView ? undefined : conditionOf(role, table);
  if (condition && stored && isStoredAs(database, table, stored, condition)) return [[condition, stored]];
  const trees = expressionsOf(read).map((each): [Expression, Tree] => [each, treeByNames(database, table, each)]);
  const [first, ...rest] = trees;
  if (!first || !ownView?.view || !servesAsWritten(database, role, read, ownView)) return trees;
  // A view's tree does not say which expression a call is in, so those that no name explains count as the first one's.
  const calls = ownView.view.calls.filter((oid) => !rest.some(([, tree]) => tree.calls.includes(oid)));
  return [[first[0], { ...first[1], calls: unique([...first[1].calls, ...calls]) }], ...rest];
}

function reviewOne(
  context: Context,
  selection: Selection,
  read: Read,
  [expression, tree]: [Expression, Tree],
  review: ExpressionReview,
): void {
  const { database, authority } = context;
  const { relation: table } = read;
  const { at } = expression;
  const isCondition = expression === read.condition;
  const [key, what] = isCondition ? ['rows', 'condition'] : ['mask', 'mask'];
  const fail = (reason: string) =>
    review.errors.push({ message: `${key}: the ${what} on ${table.label} ${reason}.`, at });
  const report = (reason: string, advice: string, rule = what, object = table.label) =>
    review.observations.push({
      rule,
      object,
      class: 'route',
      effects: ['bypass'],
      message: `The ${what} on ${table.label} ${reason}.`,
      advice,
      at,
    });

  const input = untrustedInput(tree, database);
  if (input) report(`rests on ${input.what}`, 'Write the values into it.');
  const setting = steeringSetting(table, expression);
  if (setting) report(`depends on ${setting}, which the role can set itself`, SETTING_ADVICE[setting]);

  const routinesIn = (each?: Tree) => (each?.calls ?? []).flatMap((oid) => database.routines.get(oid) ?? []);
  for (const routine of closure<Routine>(routinesIn(tree), (each) => (each.definer ? [] : routinesIn(each.body)))) {
    review.routines.add(routine.oid);
    const advice = 'With view: true, a subquery can read what the role cannot.';
    if (routine.definer)
      report(`calls SECURITY DEFINER function ${routine.label}`, advice, 'definer-function', routine.label);
    else if (!isPublic(routine, 'EXECUTE')) fail(`calls ${routine.label}, which the role may not run`);
  }

  const fault = read.viaView ? undefined : faultInPolicy(context, selection, table, tree);
  if (fault) fail(`${fault}. With view: true it runs with the admin's rights instead`);
  const filtered =
    read.viaView && usesOf(tree, database).find(({ relation }) => rowSecurityApplies(authority.admin, relation));
  if (filtered)
    report(
      `reads ${filtered.relation.label} as the admin, who sees only some of its rows`,
      'Write the values into it.',
      'view-owner',
    );
  if (isCondition) return;
  const withheld = read.withheld.find(
    ({ column, reason }) => reason !== 'not under columns' && expression.columns.includes(column),
  );
  if (withheld) fail(`uses ${ident(withheld.column)}, which is withheld`);
  if (quotesOnError(table, expression))
    report('converts text, and the error for a bad value would quote it', 'Keep the result as text.');
}

export function reviewExpressions(context: Context, selection: Selection): ExpressionReview {
  const review: ExpressionReview = { errors: [], observations: [], routines: new Set() };
  const role = selection.role.name;
  const names = viewNames([...selection.reads.values()]);
  const views = ownViewsByName(context, role);
  for (const read of selection.reads.values()) {
    if (!read.condition && !read.viaView) continue;
    for (const each of treesOf(context, role, read, views.get(names.get(read))))
      reviewOne(context, selection, read, each, review);
    const date = read.columns.find((column) => isTemporal(column) && read.masks.get(column.name) === 'last4');
    const message =
      date &&
      `mask: last4 on ${read.relation.label}.${ident(date.name)} would show another part under each DateStyle. Use { sql: "extract(year from ...)" }.`;
    if (message) review.errors.push({ message, at: read.at });
  }
  return review;
}
