import type { Command } from 'commander';
import { examples, withChange, withConnection, withRole } from './options.js';

export function register(program: Command): void {
  const command = program.command('destroy').description('remove the role and undo all that agentrole changed');
  withChange(withRole(withConnection(command)))
    .option('--dry-run', 'only show what it would do')
    .action(async (flags) => (await import('./run/remove.js')).run('destroy', flags));
  examples(command, 'agentrole destroy --dry-run', 'agentrole destroy --role support_agent --yes');
}
