import { isOwnPolicy, policyNames } from '../../access/own-objects.js';
import { PUBLIC } from '../../catalog/acl.js';
import type { Column, Database, Relation, RowPolicy } from '../../catalog/snapshot.js';
import { closure } from '../../collections.js';
import type { Matches } from '../../policy/match.js';
import type { Mask, Policy, RolePolicy } from '../../policy/policy.js';
import { classify } from '../../policy/sensitive.js';
import { ident } from '../../quote.js';
import type { Context } from '../context.js';
import type { Hiding } from './hiding.js';
import type { Match, Objection } from './selection.js';

/** The policies that someone else has put on a table since we enabled its row security; absent if we did not. */
export function policiesSinceOurs({ ledger }: Pick<Context, 'ledger'>, table: Relation): RowPolicy[] | undefined {
  const entry = ledger.byTable.get(table)?.find((each) => each.change === 'enable');
  return entry && table.policies.filter((policy) => !isOwnPolicy(policy) && !entry.names.includes(policy.name));
}

/** Whether the table has row security that is the application's and not just ours. */
export const hasOwnRowSecurity = (context: Pick<Context, 'ledger'>, table: Relation): boolean =>
  table.rowSecurity && policiesSinceOurs(context, table)?.length !== 0;

/** The application's policies that bear on the role's reads. */
export const applicable = (role: string, table: Relation) =>
  table.policies.filter(
    (policy) =>
      (policy.command === 'SELECT' || policy.command === 'ALL') &&
      !isOwnPolicy(policy) &&
      (policy.roles.includes(PUBLIC) || policy.roles.includes(role)),
  );

/** An application's policy that would cut or break the role's reads, whatever policies the role is given. */
function interfering(database: Database, role: string, table: Relation): [RowPolicy, string] | undefined {
  const readBy = (policies: readonly RowPolicy[]) =>
    policies.flatMap(({ reads }) => reads.flatMap(({ relation }) => database.relations.get(relation) ?? []));
  for (const policy of applicable(role, table)) {
    if (!policy.permissive && policy.using !== true && policy.using !== null) return [policy, 'is restrictive'];
    const first =
      policy.name > policyNames(role).read &&
      policy.calls.some((oid) => database.routines.get(oid)?.language === 'sql');
    if (first) return [policy, 'has a name that sorts after ours and calls a function'];
    const reached = closure(readBy([policy]), (each) => (each.rowSecurity ? readBy(applicable(role, each)) : []));
    if (reached.has(table)) return [policy, 'leads back to its own table'];
  }
  return undefined;
}

/** Whether `theirs`, the entry of a parent or child, keeps back something that `ours` shows of the rows they share. */
function isStricter(other: Relation, theirs: Match, ours: Match, shown: readonly Column[]): boolean {
  const text = (part: Mask | 'all' | undefined) => (typeof part === 'object' ? part.text : part);
  if (typeof theirs.rule.rows === 'object' && text(theirs.rule.rows) !== text(ours.rule.rows)) return true;
  return shown
    .filter(({ name }) => other.columns.some((column) => column.name === name))
    .some(({ name }) =>
      theirs.masks.has(name)
        ? text(theirs.masks.get(name)) !== text(ours.masks.get(name))
        : theirs.columns?.includes(name) === false,
    );
}

interface Circumstances {
  readonly match: Match;
  readonly matches: Matches<Relation>;
  readonly hiding: Hiding;
  readonly viaView: boolean;
  readonly columns: readonly Column[];
}

function familyObjection(
  table: Relation,
  secrets: boolean,
  { match, matches, hiding, columns }: Circumstances,
): Objection | undefined {
  const stricter = (other: Relation) => {
    const theirs = matches.read.get(other);
    return theirs !== undefined && theirs.rule !== match.rule && isStricter(other, theirs, match, columns);
  };
  const isSecret = (other: Relation) => secrets && !match.exact && classify(other).secretTable !== undefined;
  const child = hiding
    .descendants(table)
    .find((each) => hiding.table(each) || stricter(each) || (!each.partition && isSecret(each)));
  if (child) return { kind: 'skip', reason: `would expose its child ${child.label}` };
  if (match.exact) return undefined;

  const ancestors = hiding.ancestors(table);
  if (table.partition) {
    const covered = ancestors.some((each) => matches.read.has(each));
    return covered ? { kind: 'silent' } : { kind: 'skip', reason: `is a partition; list ${ancestors.at(-1)?.label}` };
  }
  const parent = ancestors.find((each) => stricter(each) || isSecret(each));
  return parent && { kind: 'skip', reason: `holds rows of ${parent.label}, which is restricted` };
}

export function tableObjection(
  context: Context,
  policy: Policy,
  role: RolePolicy,
  table: Relation,
  circumstances: Circumstances,
): Objection | undefined {
  const { match, hiding, viaView } = circumstances;
  const secrets = role.withhold.includes('secrets');
  const family = familyObjection(table, secrets, circumstances);
  if (family) return family;
  const secretTable = secrets && !match.exact && classify(table).secretTable;
  if (secretTable) return { kind: 'skip', reason: secretTable };

  const { rows } = match.rule;
  const related = [table, ...hiding.ancestors(table), ...hiding.descendants(table).filter((each) => !each.partition)];
  const guarded = rows === undefined && related.find((each) => hasOwnRowSecurity(context, each));
  if (guarded) {
    const whose = guarded === table ? 'has row security' : `shares rows with ${guarded.label}, which has row security`;
    const write = policy.origin === 'file' ? '{ rows: all } or { rows: "a condition" }' : '--rows all';
    return { kind: 'error', reason: `${whose}; say which rows the role may read, with ${write}` };
  }

  const policed = !viaView && (table.rowSecurity || typeof rows === 'object' || policy.rls === 'all');
  const [other, fault] =
    (policed && table.policies.length > 0 && interfering(context.database, role.name, table)) || [];
  if (!other) return undefined;
  const reason = `has a policy ${ident(other.name)} that applies to the role and ${fault}, so reads would fail or miss rows`;
  const observation = {
    rule: 'policy-conflict',
    object: table.label,
    class: 'route',
    effects: [],
    message: `${table.label} ${reason}.`,
    advice: 'Address that policy TO the roles it is meant for, or serve the table with view: true.',
  } as const;
  return { kind: 'finding', reason, observations: [observation] };
}
