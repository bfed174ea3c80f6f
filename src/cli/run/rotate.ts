import { rotate } from '../../commands/rotate.js';
import { rotatedText } from '../../report/outcome-text.js';
import { interruptibly } from '../interrupt.js';
import { warnOfLostPasswords } from '../next-steps.js';
import type { ConnectionFlags, RoleFlags } from '../options.js';
import { note, out, styleOf } from '../output.js';

export async function run(flags: ConnectionFlags & RoleFlags): Promise<void> {
  const result = await interruptibly((controls) => rotate({ ...flags, ...controls }), { changes: true });
  out(rotatedText(result, styleOf(process.stdout)));
  for (const text of result.notes) note(text);
  warnOfLostPasswords(result.roles);
  if (!result.ok) process.exitCode = 1;
}
