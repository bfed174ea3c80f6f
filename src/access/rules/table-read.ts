import type { Relation } from '../../catalog/snapshot.js';
import { classify } from '../../policy/sensitive.js';
import { ident } from '../../quote.js';
import { list } from '../../words.js';
import { isOutbound } from '../extensions.js';
import { columnOpenings, type Observation, openingsOn, through } from '../finding.js';
import { isLedger, isOwnView } from '../own-objects.js';
import type { Reach } from '../reach.js';
import { holds, holdsAny } from '../roles.js';
import type { Allowed, Rule, Scope } from '../scope.js';

/** Postgres itself gives PUBLIC every column of `pg_subscription` but this one. */
const isStockGrant = (relation: Relation, column = '') =>
  relation.builtin && relation.name === 'pg_subscription' && column !== 'subconninfo';

function observe(scope: Scope, allowed: Allowed, reach: Reach, relation: Relation): Observation | undefined {
  const { who } = reach;
  const listed = allowed.get(relation.oid);
  // As a plan leaves it, the role holds nothing that the policy does not list unless PUBLIC does.
  if (scope.planned && !holdsAny(who, relation, 'SELECT')) return undefined;
  const extra = reach.readable(relation).filter(({ name }) => !listed?.has(name) && !isStockGrant(relation, name));
  // A grant on the whole table opens tomorrow's column too.
  const whole = holds(who, relation, 'SELECT') && (listed !== undefined || extra.length > 0);
  if (!whole && extra.length === 0) return undefined;
  if (isOutbound(relation) || isLedger(relation)) return undefined;
  // A plan strips every other grant from our own views.
  if (scope.planned && relation.schema === scope.role && isOwnView(relation, scope.database)) return undefined;

  const onColumns = columnOpenings(who, relation, 'SELECT').filter(({ column }) =>
    extra.some(({ name }) => name === column),
  );
  const openings = [...openingsOn(who, relation, 'SELECT'), ...onColumns];
  const { secrets } = classify(relation);
  const secret = extra.some(({ name }) => secrets.has(name));
  const reference = relation.extension !== null && !secret && openings.length > 0;
  const what = extra.length === 0 ? 'any column added to' : listed || !whole ? `${names(extra)} of` : 'all of';
  const via = reach.relations.get(relation);
  return {
    rule: reference ? 'extension-data' : 'table-read',
    object: reference ? ident(relation.extension ?? '') : relation.label,
    class: reference ? 'residual' : 'route',
    effects: reference ? [] : secret ? ['read', 'secret'] : ['read'],
    message: reference
      ? `It can read the extension's own reference data, such as ${relation.label}.`
      : `It can read ${what} ${relation.form} ${relation.label} ${through(scope.role, who, openings)}${via ? `, by way of ${via}` : ''}.`,
    openings: reference ? undefined : openings,
  };
}

const names = (columns: Relation['columns']) => list(columns.map(({ name }) => ident(name)));

export const tableRead: Rule = (scope) => {
  const { allowed } = scope;
  if (!allowed) return [];
  return scope.reaches.flatMap((reach) =>
    [...reach.relations.keys()].flatMap(
      (relation) => (relation.kind === 'table' && observe(scope, allowed, reach, relation)) || [],
    ),
  );
};
