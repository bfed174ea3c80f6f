import { PUBLIC } from '../../catalog/acl.js';
import { managementOf } from '../../catalog/marker.js';
import type { Relation, Tree } from '../../catalog/snapshot.js';
import { type Observation, sameIdKey } from '../finding.js';
import { conditionOf, isOwnView, isPolicyOf, isSealed, servedBy } from '../own-objects.js';
import type { Rule, Scope } from '../scope.js';
import { untrustedInput } from '../settable.js';

type Fault = Pick<Observation, 'rule' | 'message'> & { readonly object?: string };

/** The view's tree does not tell its condition from its masks, so this takes the name under which either was accepted. */
function untrustedInView(
  { role, cluster, database }: Scope,
  relation: Relation,
  { reads, calls }: Tree,
): Fault | undefined {
  const base = servedBy(relation, database);
  const input = untrustedInput({ calls, reads: reads.filter((read) => read.relation !== base?.oid) }, database);
  if (!base || !input) return undefined;
  const accepted = managementOf(cluster.roles.get(role), database.name)?.accept.map(sameIdKey);
  const rule = accepted?.includes(sameIdKey(`mask:${base.label}`)) ? 'mask' : 'condition';
  return { rule, object: base.label, message: `Its view ${relation.label} rests on ${input.what}.` };
}

function fault(scope: Scope, relation: Relation): Fault | undefined {
  const { role, database } = scope;
  const edited = (what: string) => ({
    rule: 'edited-filter',
    message: `${what} has been changed since the last apply.`,
  });
  if (relation.view && relation.schema === role && isOwnView(relation, database)) {
    const intact = isSealed(relation.comment, relation.view.hash) && relation.view.barrier;
    return intact ? untrustedInView(scope, relation, relation.view) : edited(`Its view ${relation.label}`);
  }
  const condition = conditionOf(role, relation);
  if (!condition) {
    // The permissive policy names the condition too. With that gone as well, the application's policies decide.
    const own = relation.policies.filter((policy) => isPolicyOf(role, policy));
    const permissive = own.find((policy) => policy.permissive);
    const theirs = relation.policies.some((policy) => policy.permissive && policy.roles.includes(PUBLIC));
    const lost = permissive ? permissive.using !== true : own.length > 0 && theirs;
    return lost ? edited(`Its condition on ${relation.label}, now gone,`) : undefined;
  }
  if (!relation.rowSecurity) return edited(`Row security on ${relation.label}, now off,`);
  if (!isSealed(condition.comment, condition.hash) || condition.permissive || !condition.roles.includes(role)) {
    return edited(`Its condition on ${relation.label}`);
  }
  const input = untrustedInput(condition, database);
  return input
    ? { rule: 'condition', message: `Its condition on ${relation.label} rests on ${input.what}.` }
    : undefined;
}

// Whether the views and conditions that the last apply made still filter. A plan compares them with the policy instead.
export const ownFilter: Rule = (scope) =>
  (scope.planned ? [] : [...(scope.allowed?.keys() ?? [])]).flatMap((oid) => {
    const relation = scope.database.relations.get(oid);
    const found = relation && fault(scope, relation);
    if (!relation || !found) return [];
    return { object: relation.label, ...found, class: 'route', effects: ['bypass'], advice: 'Run agentrole apply.' };
  });
