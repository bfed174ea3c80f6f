import type { Position } from '../policy/policy.js';
import { ident } from '../quote.js';
import { list } from '../words.js';
import type { Change } from './change.js';
import type { Plan, Statement, Step } from './plan.js';

/** One way in which the database differs from the policy. */
export interface Drift {
  /** `wider`: the role has more than the policy gives it. `narrower`: less. `other`: neither, such as a changed default. */
  readonly kind: 'wider' | 'narrower' | 'other';
  readonly table?: string;
  readonly message: string;
  /** What `apply` would run, and its kind. */
  readonly sql: string;
  readonly change: Change['kind'];
  /** The table's entry under `read`. */
  readonly at?: Position;
}

function describe(change: Change, step: Step): string | undefined {
  const replaced = (name: string) =>
    step.statements.some(({ change }) => change.kind === 'create-view' && change.view === name);
  switch (change.kind) {
    case 'grant':
    case 'revoke': {
      const { object, privileges, columns } = change;
      const what = `${list(privileges) || 'privileges'}${columns ? ` (${list(columns.map(ident))})` : ''} on ${object.kind} ${object.label}`;
      return change.kind === 'grant'
        ? `It lacks ${what}.`
        : `There are ${privileges.length > 0 ? `grants of ${what}` : what} that the policy does not give.`;
    }
    case 'create-role':
      return 'The role does not exist.';
    case 'alter-role':
      if (change.without) return `It has ${list(change.without)}.`;
      if (change.login !== undefined) return change.login ? 'It cannot log in.' : 'It is disabled, yet can log in.';
      return `Its ${change.connections === undefined ? 'expiry' : 'connection limit'} is not the policy's.`;
    case 'mark-role':
      return "The state and accepted findings recorded on the role are not the policy's.";
    case 'role-setting':
      return `Its default for ${change.name} is not the policy's.`;
    case 'revoke-membership':
      return `${ident(change.member)} is a member of ${ident(change.role)}.`;
    case 'row-security':
      return `${change.table} needs ${change.action} ROW LEVEL SECURITY.`;
    case 'create-policy':
      return `Its ${change.job === 'rows' ? 'row condition' : `${change.job} policy`} on ${change.table} is missing or has been changed.`;
    case 'drop-policy':
      return step.statements.some(({ change }) => change.kind === 'create-policy') && !change.name.endsWith(':rows')
        ? undefined
        : `It has a policy ${ident(change.name)} on ${change.table} that the policy file does not give.`;
    case 'create-view':
      return `Its view ${change.view} is missing or has been changed.`;
    case 'drop-view':
      return replaced(change.view) ? undefined : `It has a view ${change.view} that the policy does not give.`;
    default:
      return undefined;
  }
}

function kindOf({ change, direction }: Statement, step: Step): Drift['kind'] | undefined {
  if (change.kind === 'create-view')
    return step.statements.some((each) => each.change.kind === 'drop-view') ? 'wider' : 'narrower';
  // These only put back what the statement before them takes away.
  if (direction === 'neutral' && (change.kind === 'grant' || change.kind === 'drop-policy')) return undefined;
  return direction === 'closes' ? 'wider' : direction === 'opens' ? 'narrower' : 'other';
}

/** The plan's changes for one role, read backwards. Routes through PUBLIC are findings, and are not repeated here. */
export function driftOf(plan: Plan, role: string): Drift[] {
  const reads = new Map(plan.roles.find(({ name }) => name === role)?.reads.map(({ table, at }) => [table, at]));
  const drift = plan.steps.flatMap((step) =>
    step.statements.flatMap((statement): Drift[] => {
      const { change, sql } = statement;
      if (change.kind === 'row-security' ? !reads.has(change.table) : statement.role !== role) return [];
      const [kind, message] = [kindOf(statement, step), describe(change, step)];
      return kind && message
        ? [{ kind, table: step.table, message, sql, change: change.kind, at: reads.get(step.table ?? '') }]
        : [];
    }),
  );
  const missing = drift.find(({ change }) => change === 'create-role');
  return missing ? [missing] : drift;
}
