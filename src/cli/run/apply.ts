import { PlanBlockedError } from '../../apply/plan-blocked-error.js';
import { type ApplyResult, apply } from '../../commands/apply.js';
import { resultJson } from '../../report/json.js';
import { appliedText } from '../../report/outcome-text.js';
import { approval, declined } from '../approval.js';
import { interruptibly } from '../interrupt.js';
import { commandLine, warnOfLostPasswords } from '../next-steps.js';
import type { ChangeFlags, ConnectionFlags, PolicyFlags } from '../options.js';
import { note, out, styleOf } from '../output.js';

interface Flags extends ConnectionFlags, PolicyFlags, ChangeFlags {
  readonly format: 'text' | 'json';
  readonly plan?: string;
  readonly adopt?: boolean;
}

function next({ plan, ok }: ApplyResult, flags: Flags): string {
  const usable = plan.roles.find(({ state }) => state !== 'disabled');
  const { name } = usable ?? plan.roles[0] ?? {};
  const same = { ...flags, config: flags.config ?? (flags.plan && plan.policyFile) };
  const role = plan.roles.length > 1 || (flags.plan && !plan.policyFile) ? name : flags.role;
  if (!ok) return `Next, to see what is wrong: ${commandLine('check', same)}`;
  if (!usable) return `Next, to let it log in again: ${commandLine('enable', { ...same, role })}`;
  return `Next, to connect your agent: ${commandLine('url', { ...same, role })}`;
}

export async function run(flags: Flags): Promise<void> {
  const json = flags.format === 'json';
  const result = await interruptibly(
    (controls) => apply({ ...flags, ...controls, ...approval('apply', { ...flags, json }, controls.signal) }),
    { changes: true },
  ).catch((error: unknown) => {
    if (json && error instanceof PlanBlockedError) {
      out(resultJson('apply', { plan: error.plan, outcome: 'blocked', passwords: [], logins: [], ok: false }));
    }
    throw error;
  });
  if (json) out(resultJson('apply', result));
  if (result.outcome === 'declined') return declined();
  if (!json) out(appliedText(result, styleOf(process.stdout)));
  warnOfLostPasswords(result.passwords);
  note(`\n${next(result, flags)}`);
  if (!result.ok) process.exitCode = 1;
}
