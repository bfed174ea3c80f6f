import type { Command } from 'commander';
import { type ConnectionFlags, examples, type PolicyFlags, withConnection, withPolicy } from './options.js';

async function run(flags: ConnectionFlags & PolicyFlags): Promise<void> {
  const [{ plan }, { planScript }, { interruptibly }, { out }] = await Promise.all([
    import('../commands/plan.js'),
    import('../plan/script.js'),
    import('./interrupt.js'),
    import('./output.js'),
  ]);
  out(planScript(await interruptibly((controls) => plan({ ...flags, ...controls }))));
}

export function register(program: Command): void {
  const command = program.command('plan').description('show who will read what, and the SQL; changes nothing');
  examples(withPolicy(withConnection(command)), 'agentrole plan').action(run);
}
