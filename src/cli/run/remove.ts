import { destroy, detach, type RemoveResult } from '../../commands/remove.js';
import { isBlocked } from '../../plan/plan.js';
import { removedText } from '../../report/outcome-text.js';
import { planText } from '../../report/plan-text.js';
import { approval, declined } from '../approval.js';
import { interruptibly } from '../interrupt.js';
import type { ChangeFlags, ConnectionFlags, RoleFlags } from '../options.js';
import { out, styleOf } from '../output.js';

type Flags = ConnectionFlags & RoleFlags & ChangeFlags & { readonly dryRun?: boolean };

export async function run(name: 'detach' | 'destroy', flags: Flags): Promise<void> {
  const command = { detach, destroy }[name];
  const { plan, outcome } = await interruptibly<RemoveResult>(
    (controls) => command({ ...flags, ...controls, ...approval(name, flags, controls.signal) }),
    { changes: !flags.dryRun },
  );
  if (outcome === 'declined') return declined();
  out((outcome === 'done' ? removedText : planText)(plan, styleOf(process.stdout)));
  if (isBlocked(plan)) process.exitCode = 3;
}
