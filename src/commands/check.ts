import { type TableReach, tableReach } from '../access/table-reach.js';
import { type LoginTest, passed, testLogin } from '../apply/login-test.js';
import { RolePassword } from '../apply/role-password.js';
import { markerOf, type RoleState } from '../catalog/marker.js';
import type { Database } from '../catalog/snapshot.js';
import { AgentroleError } from '../errors.js';
import { type Drift, driftOf } from '../plan/drift.js';
import type { Finding, Plan, RolePlan, TableAccess, Target } from '../plan/plan.js';
import { standingOf } from '../plan/standing.js';
import type { Position } from '../policy/policy.js';
import { passwordScope, policyOf, visiting } from './options.js';
import { type PlanOptions, readPlan } from './plan.js';

export interface RoleCheck {
  readonly name: string;
  readonly at?: Position;
  /** Absent if the role does not exist, or is not one that agentrole manages. */
  readonly state?: RoleState;
  /** What the policy gives it. */
  readonly policy: readonly TableAccess[];
  /** What the catalog says that it can do. */
  readonly tables: readonly TableReach[];
  readonly drift: readonly Drift[];
  readonly findings: readonly Finding[];
  /** What happened when it was tried. */
  readonly login: LoginTest;
}

export interface CheckReport {
  readonly target: Target;
  readonly policyFile?: string;
  readonly roles: readonly RoleCheck[];
  /** Those marked `drift` fail the check. */
  readonly warnings: Plan['warnings'];
  /** No drift, no open route and no failed attempt. */
  readonly ok: boolean;
}

const TABLES_TO_TRY = 200;

function allowedBy({ reads }: RolePlan, database: Database) {
  const columns = new Map(reads.map((read) => [read.view ?? read.table, read.columns]));
  return new Map(
    [...database.relations.values()].flatMap(({ oid, label }) =>
      columns.has(label) ? [[oid, new Set(columns.get(label))] as const] : [],
    ),
  );
}

/** Whether the database still matches the policy and the promises hold. It changes nothing and needs no admin rights. */
export function check(options: Omit<PlanOptions, 'adopt'> = {}): Promise<CheckReport> {
  return visiting(options, policyOf(options), async (visit, policy) => {
    const { spares } = visit.site;
    spares?.add(policy.roles.length);
    // As if adopting, so that a role whose comment was lost is still compared.
    const { plan, snapshot } = await readPlan(visit, policy, { ...options, adopt: true });
    if (plan.roles.length === 0) throw new AgentroleError(plan.blockers.map(({ message }) => message).join('\n'));
    const input = visit.input(snapshot);

    const roles = plan.roles.map(async (role): Promise<RoleCheck> => {
      const { name } = role;
      const rules = policy.roles.find((each) => each.name === name) ?? { name, at: undefined };
      const found = snapshot.cluster.roles.get(name);
      const password = new RolePassword(rules, passwordScope(policy), visit.site.address, options.env);
      const trying = testLogin(snapshot, plan, role, password, { tables: TABLES_TO_TRY, spares }).catch(
        (error: unknown) => {
          // The catalog's verdict is worth having without the password.
          if (error instanceof AgentroleError) return { role: name, kind: 'skipped', reason: error.message } as const;
          throw error;
        },
      );
      const standing =
        found && standingOf(input, { role: name, allowed: allowedBy(role, snapshot.database) }, policy.accept);
      const seen = new Set(standing?.findings.map(({ id }) => id));
      // What only the policy shows, and routes that the next apply would open and be unable to close.
      const planned = plan.findings.filter(
        (each) => each.role === name && !seen.has(each.id) && (each.status === 'open' || each.status === 'accepted'),
      );
      const unhardened = new Set(
        plan.findings
          .filter((each) => each.role === name && each.class === 'residual' && each.status === 'closing')
          .map(({ id }) => id),
      );
      return {
        name,
        at: rules.at,
        state: markerOf(found)?.state,
        policy: role.reads,
        tables: standing ? tableReach(standing.scope) : [],
        drift: driftOf(plan, name),
        findings: [
          ...(standing?.findings ?? []).map(
            (each): Finding => (unhardened.has(each.id) ? { ...each, status: 'open' } : each),
          ),
          ...planned,
        ],
        login: await trying,
      };
    });
    const checked = await Promise.all(roles);
    const sound = ({ drift, findings, login }: RoleCheck) =>
      drift.length === 0 && findings.every(({ status }) => status !== 'open') && passed(login);
    const ok = checked.every(sound) && !plan.warnings.some(({ drift }) => drift);
    return { target: plan.target, policyFile: policy.file, roles: checked, warnings: plan.warnings, ok };
  });
}
