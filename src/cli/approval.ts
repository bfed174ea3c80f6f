import type { RunControls } from '../apply/execute.js';
import { AgentroleError } from '../errors.js';
import { type Plan, statementsOf } from '../plan/plan.js';
import { ident } from '../quote.js';
import { planText } from '../report/plan-text.js';
import { placeText } from '../report/target.js';
import { list } from '../words.js';
import { ask, canPrompt, isCi } from './confirm.js';
import { note, out, styleOf } from './output.js';
import { clearProgress } from './progress.js';

const closedDatabases = (plan: Plan): string[] =>
  statementsOf(plan).flatMap(({ change, role }) => {
    if (change.kind !== 'revoke' || change.object.kind !== 'database') return [];
    const all = change.privileges.length === 0 && role === undefined;
    return all || change.privileges.includes('CONNECT') ? change.object.label : [];
  });

/** Why a plan may not run with nobody to ask and no `--yes`. */
function objection(plan: Plan): string | undefined {
  if (plan.intent !== 'apply' || !isCi()) return 'There is no terminal to ask on.';
  if (plan.policyFile === undefined) return 'CI stands for a yes only where there is a policy file, and there is none.';
  const databases = [...new Set(closedDatabases(plan))];
  if (databases.length === 0) return undefined;
  return `This plan revokes CONNECT on database ${list(databases)}, for which CI is not enough.`;
}

function question({ intent, roles, target }: Plan): string {
  const who = list(roles.map(({ name }) => ident(name)));
  const what = { apply: 'Apply this plan to', detach: `Detach ${who} in`, destroy: `Destroy ${who} in` }[intent];
  return `${what} ${placeText(target)}?`;
}

/** Shows each plan before it runs, and then goes ahead, asks or refuses. With `json`, stdout is left alone. */
export function approval(
  intent: Plan['intent'],
  { yes = false, json = false },
  signal: AbortSignal,
): Pick<RunControls, 'review' | 'confirm'> {
  const asking = !yes && canPrompt();
  let seen = false;
  function review(plan: Plan): void {
    clearProgress();
    if (seen) note('The database has changed meanwhile. This is the plan now.');
    // Later on, the library says what had been committed.
    const state = seen ? '' : '\nNothing was changed.';
    seen = true;
    if (!json) out(`${planText(plan, styleOf(process.stdout))}\n`);
    // Nobody should be asked about a plan that went into a file.
    if (asking && (json || !process.stdout.isTTY)) note(`${planText(plan, styleOf(process.stderr))}\n`);
    const why = yes || asking ? undefined : objection(plan);
    if (why) throw new AgentroleError(`Not confirmed. ${why} To ${intent} without being asked, add --yes.${state}`);
  }
  const confirm = (plan: Plan) =>
    ask(question(plan), signal).catch((error: unknown) => {
      // Ctrl-C at the prompt.
      if (error instanceof AgentroleError) return false;
      throw error;
    });
  return asking ? { review, confirm } : { review };
}

export function declined(): void {
  note('Nothing was changed.');
  process.exitCode = 1;
}
