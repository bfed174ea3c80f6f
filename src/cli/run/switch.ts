import { disable, enable } from '../../commands/disable.js';
import { switchedText } from '../../report/outcome-text.js';
import { interruptibly } from '../interrupt.js';
import { commandLine } from '../next-steps.js';
import type { ConnectionFlags, RoleFlags } from '../options.js';
import { note, out, styleOf } from '../output.js';

export async function run(name: 'disable' | 'enable', flags: ConnectionFlags & RoleFlags): Promise<void> {
  const command = { disable, enable }[name];
  const result = await interruptibly((controls) => command({ ...flags, ...controls }), { changes: true });
  out(switchedText(result, `${name}d`, styleOf(process.stdout)));
  for (const text of result.notes) note(text);
  if (name === 'disable') note(`No apply undoes this. To undo it: ${commandLine('enable', flags)}`);
}
