import { managementOf } from '../../catalog/marker.js';
import type { Relation } from '../../catalog/snapshot.js';
import { unique } from '../../collections.js';
import { classify } from '../../policy/sensitive.js';
import { ident } from '../../quote.js';
import { list } from '../../words.js';
import type { Observation } from '../finding.js';
import { perviousViews, type Use, usesOf } from '../lineage.js';
import { conditionOf, isOwnView, servedBy } from '../own-objects.js';
import type { Allowed, Rule, Scope } from '../scope.js';

export const viewExposes = (view: Relation, what: readonly string[]): Observation => ({
  rule: 'view-exposes',
  object: view.label,
  class: 'route',
  effects: ['read'],
  message: `The ${view.form} ${view.label} uses ${list(what)}, which the policy withholds.`,
  advice: 'Take it out of read, or accept this if it shows nothing of those values.',
});

export const viewBarrier = (view: Relation, filtering: Relation): Observation => ({
  rule: 'view-barrier',
  object: view.label,
  class: 'route',
  effects: ['read'],
  message:
    `The view ${view.label} ${filtering === view ? '' : `rests on ${filtering.label}, which `}filters rows without a ` +
    'security barrier, so a crafted query can read the rows that it leaves out.',
  fix: [`ALTER VIEW ${view.label} SET (security_barrier)`],
  advice: 'Or add view: true, which leaves your view alone; or accept this if those rows are no secret.',
});

/** Returns a function from a view to what it draws on that the role's other grants do not show. */
function beyondGrants({ role, database }: Scope, allowed: Allowed, served: ReadonlySet<Relation | undefined>) {
  const known = new Map<Relation, Use[]>();
  return function beyond(view: Relation): Use[] {
    const found = known.get(view);
    if (found) return found;
    // Views can be made to refer to each other in a ring.
    known.set(view, []);
    const uses = usesOf(view.view, database).flatMap(({ relation, columns }) => {
      if (relation.extension !== null || served.has(relation)) return [];
      const granted = allowed.get(relation.oid);
      const extra = { relation, columns: columns.filter(({ name }) => !granted?.has(name)) };
      if (!granted || extra.columns.length > 0) return relation.view ? beyond(relation) : extra;
      return conditionOf(role, relation) && !view.view?.invoker ? extra : [];
    });
    known.set(view, unique(uses));
    return uses;
  };
}

// A view can be redefined after it was granted. This sees as much of that as can be seen without the policy's `hide`.
export const publishedView: Rule = (scope) => {
  const { role, allowed, cluster, database } = scope;
  if (!allowed || scope.planned) return [];
  const views = [...allowed.keys()].flatMap((oid) => database.relations.get(oid) ?? []).filter(({ view }) => view);
  const own = new Set(views.filter((view) => isOwnView(view, database)));
  const beyond = beyondGrants(scope, allowed, new Set([...own].map((view) => servedBy(view, database))));
  const { secretsAllowed } = managementOf(cluster.roles.get(role), database.name) ?? {};
  const secretsIn = ({ relation, columns }: Use) =>
    columns
      .filter(({ name }) => !secretsAllowed && classify(relation).secrets.has(name))
      .map(({ name }) => `${relation.label}.${ident(name)}`);
  return views.flatMap((view) => {
    if (own.has(view)) return [];
    const secrets = beyond(view).flatMap(secretsIn);
    const filtering = perviousViews(view, database).find((each) => beyond(each).length > 0);
    return [
      ...(secrets.length > 0 ? [viewExposes(view, secrets)] : []),
      ...(filtering ? [viewBarrier(view, filtering)] : []),
    ];
  });
};
