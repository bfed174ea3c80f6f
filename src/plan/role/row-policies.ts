import { isPolicyOf, type PolicyJob, policyNames } from '../../access/own-objects.js';
import type { Command, Relation, RowPolicy } from '../../catalog/snapshot.js';
import { sameList } from '../../collections.js';
import type { Expression } from '../../policy/policy.js';
import type { Context } from '../context.js';
import type { Direction, Statement } from '../plan.js';
import { conditionSource, isStoredAs, searchPathFor } from '../reads/expression-names.js';
import { statement } from '../statement.js';
import { columnsGranted } from './grants.js';

const COMMANDS: Record<PolicyJob, Command> = {
  read: 'SELECT',
  rows: 'SELECT',
  no_insert: 'INSERT',
  no_update: 'UPDATE',
  no_delete: 'DELETE',
};

function isCurrent(
  policy: RowPolicy,
  role: string,
  job: PolicyJob,
  stored: ((policy: RowPolicy) => boolean) | undefined,
): boolean {
  if (policy.command !== COMMANDS[job] || policy.permissive !== (job === 'read')) return false;
  if (!sameList(policy.roles, [role])) return false;
  if (job === 'no_insert') return policy.check === false;
  if (policy.command !== 'SELECT') return policy.using === false && policy.check === null;
  return stored ? stored(policy) : policy.using === true;
}

/** Gives the role its own policies on a table, or with `wanted` absent takes them away. */
export function rowPolicies(
  context: Context,
  role: string,
  table: Relation,
  wanted: { readonly condition?: Expression } | undefined,
  stillRead: boolean,
): Statement[] {
  if (!wanted && table.policies.length === 0) return [];
  const existing = table.policies.filter((policy) => isPolicyOf(role, policy));

  const condition = wanted?.condition;
  const source = condition && conditionSource(context.database, table, condition);
  const stored = condition && ((policy: RowPolicy) => isStoredAs(context.database, table, policy, condition));
  const rest = { role, needs: context.authority.toAlter(table) };
  const reading = columnsGranted(role, table).length > 0;

  return (Object.keys(COMMANDS) as PolicyJob[]).flatMap((job) => {
    const name = policyNames(role)[job];
    const policy = existing.find((each) => each.name === name);
    const needed = wanted !== undefined && (job !== 'rows' || condition !== undefined);
    if (policy ? needed && isCurrent(policy, role, job, stored) : !needed) return [];

    const lifted = job === 'rows' && !needed && stillRead;
    const drop = policy
      ? [statement({ kind: 'drop-policy', table: table.label, name }, lifted ? 'opens' : 'neutral', rest)]
      : [];
    if (!needed) return drop;

    let direction: Direction = 'closes';
    if (!reading) direction = 'opens';
    else if (job === 'read') direction = table.rowSecurity && !(policy && condition) ? 'opens' : 'neutral';
    else if (job !== 'rows' && !table.rowSecurity) direction = 'neutral';
    const create = { kind: 'create-policy', table: table.label, role, job } as const;
    if (!condition || source === undefined || COMMANDS[job] !== 'SELECT')
      return [...drop, statement(create, direction, rest)];
    return [
      ...drop,
      statement({ ...create, condition: condition.text }, direction, { ...rest, searchPath: searchPathFor(table) }),
      statement({ kind: 'seal', table: table.label, policy: name, source }, 'neutral', rest),
    ];
  });
}
