// What a plan is, as plain data: it holds names, never the snapshot and never a password.

import type { Effect, FindingClass } from '../access/finding.js';
import type { RoleState } from '../catalog/marker.js';
import type { RelationForm } from '../catalog/snapshot.js';
import type { Diagnostic, Position } from '../policy/policy.js';
import type { Change } from './change.js';

/** Where a command was run. `host` and `port` are absent for a session that the caller opened. */
export interface Target {
  readonly host?: string;
  readonly port?: number;
  readonly database: string;
  readonly user: string;
  readonly provider: string;
  /** Postgres's major version. */
  readonly version: number;
}

export type LockMode = 'ACCESS EXCLUSIVE' | 'ACCESS SHARE';

/** What a statement does to the role's access. For a condition or mask that is replaced, see `AccessChange.filter`. */
export type Direction = 'opens' | 'closes' | 'neutral';

export interface Statement {
  readonly sql: string;
  readonly change: Change;
  readonly direction: Direction;
  /** The managed role that it concerns. Absent for a change to something that all roles share. */
  readonly role?: string;
  /** Set where it holds an expression from the policy. Everything else runs with `pg_catalog` alone. */
  readonly searchPath?: readonly string[];
  /** The role's comment as the plan saw it. `disable` takes no turn, so this statement must not run once that has changed. */
  readonly expects?: string | null;
  /** Set where the connected role may not run it. */
  readonly needs?: Needs;
}

export interface Needs {
  /** Who may, in words. */
  readonly who: string;
  /** The one statement that would let the connected role do it instead. */
  readonly grant?: string;
}

/** Statements that commit together or not at all. */
export interface Step {
  /** `prepare` only narrows access and `finish` opens the way in, so that every commit in between is safe. */
  readonly phase: 'prepare' | 'tables' | 'finish';
  readonly table?: string;
  /** The lock that it holds on `table` until COMMIT. */
  readonly lock?: LockMode;
  /** Whether LOCK TABLE can take that lock beforehand. */
  readonly lockable?: boolean;
  readonly statements: readonly Statement[];
}

export interface TableAccess {
  readonly table: string;
  readonly form: RelationForm;
  /** The columns that it reads, masked ones included. */
  readonly columns: readonly string[];
  readonly masks: readonly { readonly column: string; readonly mask: string }[];
  readonly withheld: readonly { readonly column: string; readonly reason: string }[];
  /** Columns that look sensitive and are readable because `columns` names them. */
  readonly overridden: readonly string[];
  readonly condition?: string;
  /** Our view, where that is what the role is granted. */
  readonly view?: string;
  /** Columns that cannot be dropped or retyped until `detach`. */
  readonly tied: readonly string[];
  /** The entry under `read`. */
  readonly at?: Position;
}

export interface AccessChange {
  readonly table: string;
  readonly kind: 'gained' | 'lost' | 'changed';
  readonly gained: readonly string[];
  readonly lost: readonly string[];
  /** Its row condition or masks are new, different or gone. */
  readonly filter: boolean;
}

export interface RolePlan {
  readonly name: string;
  /** `release` takes it out of this database and leaves it in others. */
  readonly action: 'create' | 'adopt' | 'resume' | 'keep' | 'release' | 'drop' | 'none';
  /** Its state once the plan has run. */
  readonly state: RoleState;
  readonly reads: readonly TableAccess[];
  /** Hidden, or matched by `read` and not granted. */
  readonly skipped: readonly { readonly table: string; readonly reason: string }[];
  /** The user's tables that no entry under `read` or `hide` matches. */
  readonly unlisted: readonly string[];
  readonly changes: readonly AccessChange[];
}

export interface Finding {
  /** `rule:object`, stable from run to run. It is what goes under `accept`. */
  readonly id: string;
  readonly rule: string;
  readonly object: string;
  readonly role: string;
  readonly class: FindingClass;
  readonly effects: readonly Effect[];
  readonly message: string;
  /** `closing`: this plan closes it. `open`: a route that stays open, which blocks a plan. `listed`: no route. */
  readonly status: 'open' | 'closing' | 'accepted' | 'listed';
  /** SQL that would close it and keep every other role's access. */
  readonly fix: readonly string[];
  /** Who must run the fix, where the connected role cannot. */
  readonly fixBy?: string;
  readonly advice?: string;
  /** The roles that get a grant of their own in place of PUBLIC's. */
  readonly keptBy?: readonly string[];
  /** The policy's reason for accepting it. */
  readonly reason?: string;
  readonly at?: Position;
}

/** Something other than a finding that stops the plan. It cannot be accepted. */
export interface Blocker {
  readonly message: string;
  readonly sql?: readonly string[];
  readonly at?: Position;
}

export interface HeldBack {
  /** Accepting this id runs the statement anyway. */
  readonly id: string;
  readonly table: string;
  readonly action: 'ENABLE' | 'FORCE';
  readonly sql: string;
  /** The roles that would lose rows, COPY or pg_dump. */
  readonly affected: readonly string[];
}

export interface Plan {
  readonly intent: 'apply' | 'detach' | 'destroy';
  readonly target: Target;
  readonly policyFile?: string;
  readonly roles: readonly RolePlan[];
  readonly steps: readonly Step[];
  /** How many steps and exclusive locks one transaction may hold; absent where the plan runs as a single one. */
  readonly batch?: BatchSize;
  readonly findings: readonly Finding[];
  readonly blockers: readonly Blocker[];
  readonly heldBack: readonly HeldBack[];
  /** The readable tables, by their row security once the plan has run. */
  readonly rowSecurity: {
    readonly mode: 'auto' | 'all';
    readonly forced: number;
    readonly heldBack: number;
    readonly without: number;
  };
  /** About the policy file. `drift` marks a name that the database no longer has. */
  readonly warnings: readonly (Diagnostic & { readonly drift?: boolean })[];
  readonly notes: readonly string[];
}

export interface BatchSize {
  readonly steps: number;
  readonly exclusive: number;
}

export const statementsOf = (plan: Pick<Plan, 'steps'>): Statement[] => plan.steps.flatMap((step) => step.statements);

export const isBlocked = (plan: Pick<Plan, 'blockers' | 'findings'>): boolean =>
  plan.blockers.length > 0 || plan.findings.some((finding) => finding.status === 'open');

export const emptyPlan = (intent: Plan['intent'], target: Target, mode: 'auto' | 'all' = 'auto'): Plan => ({
  intent,
  target,
  roles: [],
  steps: [],
  findings: [],
  blockers: [],
  heldBack: [],
  rowSecurity: { mode, forced: 0, heldBack: 0, without: 0 },
  warnings: [],
  notes: [],
});
