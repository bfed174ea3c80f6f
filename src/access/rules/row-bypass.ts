import type { Relation } from '../../catalog/snapshot.js';
import { ident } from '../../quote.js';
import type { Observation } from '../finding.js';
import { ancestorsOf, liveViews, usesOf, viewsUnder } from '../lineage.js';
import { isOwnPolicy } from '../own-objects.js';
import type { Reach } from '../reach.js';
import { type Principal, rowSecurityApplies } from '../roles.js';
import type { Rule, Scope } from '../scope.js';
import { untrustedInput } from '../settable.js';

type Bypass = readonly [table: Relation, how: string, certain?: boolean];

/** The application's policies that decide which rows come back, and that rest on more than the data. */
function steerable({ database }: Scope, reach: Reach, rights: Principal, table: Relation): Bypass[] {
  return reach.livePolicies(rights, table).flatMap((policy): Bypass[] => {
    const input = isOwnPolicy(policy) ? undefined : untrustedInput(policy, database);
    return input ? [[table, `as policy ${ident(policy.name)} rests on ${input.what}`, input.settable]] : [];
  });
}

function directly(scope: Scope, reach: Reach, table: Relation): Bypass[] {
  const { who } = reach;
  if (!table.rowSecurity) {
    const guarded = ancestorsOf(table, scope.database).filter((parent) => rowSecurityApplies(who, parent));
    return guarded.map((parent) => [parent, `by reading its child ${table.label} directly`]);
  }
  if (!rowSecurityApplies(who, table)) return [[table, who.bypassRls ? 'with BYPASSRLS' : 'as its owner']];
  return steerable(scope, reach, who, table);
}

function throughViews(scope: Scope, reach: Reach, top: Relation): Bypass[] {
  const { database, graph } = scope;
  const live = liveViews(top, database);
  return [...viewsUnder(top, database)].flatMap((view) => {
    const rights = view.view?.invoker ? reach.who : graph.principal(view.owner);
    return usesOf(view.view, database).flatMap(({ relation: base }): Bypass[] => {
      if (live.includes(view) && rowSecurityApplies(rights, base)) return steerable(scope, reach, rights, base);
      return rowSecurityApplies(reach.who, base) ? [[base, `through ${top.form} ${top.label}`]] : [];
    });
  });
}

// For a role with no policy. One that has a policy is held to that, and not to the application's row policies.
export const rowBypass: Rule = (scope) =>
  (scope.allowed ? [] : scope.reaches).flatMap((reach) =>
    [...reach.relations.keys()]
      .filter((relation) => relation.extension === null && reach.readable(relation).length > 0)
      .flatMap((relation) => (relation.view ? throughViews : directly)(scope, reach, relation))
      .map(([{ label: object }, how, certain = true]): Observation => {
        const message = `It ${certain ? 'gets' : 'may get'} past the row policies of ${object} ${how}.`;
        if (!certain) return { rule: 'opaque-policy', object, class: 'undecided', effects: [], message };
        const advice = 'Give the agent a role of its own: agentrole init.';
        return { rule: 'row-bypass', object, class: 'route', effects: ['bypass'], message, advice };
      }),
  );
