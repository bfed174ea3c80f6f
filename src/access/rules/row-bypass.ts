import type { Relation } from '../../catalog/snapshot.js';
import { ident } from '../../quote.js';
import { ancestorsOf, usesOf, viewsUnder } from '../lineage.js';
import { isOwnPolicy } from '../own-objects.js';
import type { Reach } from '../reach.js';
import { rowSecurityApplies } from '../roles.js';
import type { Rule, Scope } from '../scope.js';
import { untrustedInput } from '../settable.js';

type Bypass = readonly [table: Relation, how: string];

function directly({ database }: Scope, reach: Reach, table: Relation): Bypass[] {
  const { who } = reach;
  if (!table.rowSecurity) {
    const guarded = ancestorsOf(table, database).filter((parent) => rowSecurityApplies(who, parent));
    return guarded.map((parent) => [parent, `by reading its child ${table.label} directly`]);
  }
  if (!rowSecurityApplies(who, table)) return [[table, who.bypassRls ? 'with BYPASSRLS' : 'as its owner']];
  return reach.livePolicies(who, table).flatMap((policy): Bypass[] => {
    const input = isOwnPolicy(policy) ? undefined : untrustedInput(policy, database);
    // An opaque function may well be a sound filter; only a value in the role's hands is a known way round.
    return input?.includes('the role can') ? [[table, `as policy ${ident(policy.name)} rests on ${input}`]] : [];
  });
}

function throughViews({ database, graph }: Scope, { who }: Reach, top: Relation): Bypass[] {
  return [...viewsUnder(top, database)].flatMap((view) => {
    const rights = view.view?.invoker ? who : graph.principal(view.owner);
    return usesOf(view.view, database)
      .map((use) => use.relation)
      .filter((base) => rowSecurityApplies(who, base) && (view.form !== 'view' || !rowSecurityApplies(rights, base)))
      .map((base): Bypass => [base, `through ${top.form} ${top.label}`]);
  });
}

// For a role with no policy. One that has a policy is held to that, and not to the application's row policies.
export const rowBypass: Rule = (scope) =>
  (scope.allowed ? [] : scope.reaches).flatMap((reach) =>
    [...reach.relations.keys()]
      .filter((relation) => relation.extension === null && reach.readable(relation).length > 0)
      .flatMap((relation) => (relation.view ? throughViews : directly)(scope, reach, relation))
      .map(([table, how]) => ({
        rule: 'row-bypass',
        object: table.label,
        class: 'route',
        effects: ['bypass'],
        message: `It gets past the row policies of ${table.label} ${how}.`,
        advice: 'Give the agent a role of its own: agentrole init.',
      })),
  );
