import { execute, type RunControls } from '../apply/execute.js';
import { checkExpressions } from '../apply/expression-check.js';
import { type LoginTest, passed, testLogin } from '../apply/login-test.js';
import { type PasswordOutcome, RolePassword } from '../apply/role-password.js';
import { managementOf } from '../catalog/marker.js';
import type { Snapshot } from '../catalog/snapshot.js';
import { AgentroleError } from '../errors.js';
import { type Plan, statementsOf } from '../plan/plan.js';
import { ApplyPlanner } from '../plan/plan-apply.js';
import type { Policy } from '../policy/policy.js';
import type { Provider } from '../providers/index.js';
import { ident } from '../quote.js';
import { passwordScope, policyOf, visiting } from './options.js';
import type { PlanOptions } from './plan.js';
import { compareWithSaved } from './saved-plan.js';

export interface ApplyOptions extends PlanOptions, RunControls {
  /** A file from `plan({ out })`. The apply is refused unless it would do just that. */
  readonly plan?: string;
}

export interface ApplyResult {
  readonly plan: Plan;
  readonly outcome: 'unchanged' | 'declined' | 'done';
  /** The passwords that were set. */
  readonly passwords: readonly PasswordOutcome[];
  /** After a change, one for each role. */
  readonly logins: readonly LoginTest[];
  /** False if it was declined, or a role then failed its login test. */
  readonly ok: boolean;
}

const TABLES_TO_TRY = 20;

/** A CI job in the wrong folder finds no policy file, and must neither open everything nor undo what the file said. */
function refuseDefault(plan: Plan, policy: Policy, { cluster }: Snapshot): void {
  if (policy.origin !== 'default' || plan.steps.length === 0) return;
  const advice = `Run this where agentrole.yaml is, or say that you mean it with --read 'public.*'.`;
  const filed = plan.roles.find(({ name }) => managementOf(cluster.roles.get(name), cluster.database)?.file);
  if (filed)
    throw new AgentroleError(
      `There is no policy file here, and ${ident(filed.name)} was last applied from one. ${advice}`,
    );
  const existing = new Set(
    plan.roles.filter(({ action }) => action === 'keep' || action === 'adopt').map(({ name }) => name),
  );
  const widening = statementsOf(plan).find(
    ({ direction, role }) => direction === 'opens' && (role === undefined ? existing.size > 0 : existing.has(role)),
  );
  if (!widening) return;
  throw new AgentroleError(
    `There is no policy file here, and the default policy would widen ${ident(widening.role ?? [...existing].join())}'s access. ${advice}`,
  );
}

async function load(options: ApplyOptions) {
  if (options.plan === undefined) return { policy: await policyOf(options), adopt: options.adopt };
  const { loadSavedPlan } = await import('./load-saved-plan.js');
  const saved = await loadSavedPlan(options.plan, options.cwd);
  const given = Object.entries(options).filter(([, value]) => [value ?? []].flat().length > 0);
  const merged: ApplyOptions = { ...saved.flags, ...Object.fromEntries(given) };
  return { policy: await policyOf(merged), adopt: merged.adopt, saved };
}

/** Makes the database match the policy. Throws `PlanBlockedError`, having changed nothing, if a promise cannot be kept. */
export function apply(options: ApplyOptions = {}): Promise<ApplyResult> {
  return visiting(options, load(options), async (visit, { policy, adopt, saved }) => {
    const { site } = visit;
    const passwords = new Map(
      policy.roles.map((role) => [role.name, new RolePassword(role, passwordScope(policy), site.address, options.env)]),
    );
    const planner = new ApplyPlanner(policy, adopt);
    let provider: Provider;
    let begun = false;
    let setting: RolePassword[] = [];

    const { plan, outcome, finished, snapshot } = await execute(
      site,
      {
        roles: [...passwords.keys()],
        meanwhile: (partial) => planner.begin(visit.input(partial)),
        plan(snapshot) {
          const input = visit.input(snapshot);
          provider = input.provider;
          return planner.plan(input);
        },
        async inspect(plan, snapshot) {
          if (saved) compareWithSaved(saved, plan, snapshot, policy, begun);
          begun = true;
          refuseDefault(plan, policy, snapshot);
          await checkExpressions(site.session, policy, plan, snapshot);
        },
        async secret(plan) {
          site.spares?.add(plan.roles.length);
          setting = [];
          for (const { name, action } of plan.roles) {
            const password = passwords.get(name);
            // Asked even where it is not set, so that a source that fails stops the apply and not the login test.
            const supplied = await password?.fromSource();
            if (password && (action === 'create' || action === 'resume' || (action === 'adopt' && supplied)))
              setting.push(password);
          }
          const making = Promise.all(setting.map((password) => password.statement(provider)));
          return { statements: making.then((each) => each.flat()) };
        },
      },
      options,
    );
    if (outcome === 'declined') return { plan, outcome, passwords: [], logins: [], ok: false };

    if (!finished) setting = [];
    for (const password of passwords.values()) if (!setting.includes(password)) await password.abandon();
    const settling = Promise.all(setting.map((password) => password.settle()));
    const testing = plan.roles.map(async (role) => {
      const password = passwords.get(role.name);
      if (!password || (outcome === 'unchanged' && !(await password.isStranded()))) return [];
      const test = await testLogin(snapshot, plan, role, password, {
        tables: TABLES_TO_TRY,
        fresh: setting.includes(password),
        spares: site.spares,
        save: true,
      });
      // A stranded password may never have reached the server.
      return outcome === 'unchanged' && !passed(test) ? [] : test;
    });
    const [settled, tested] = await Promise.all([settling, Promise.all(testing)]);
    const logins = tested.flat();
    return { plan, outcome, passwords: settled.filter((each) => each !== undefined), logins, ok: logins.every(passed) };
  });
}
