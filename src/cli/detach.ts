import type { Command } from 'commander';
import { examples, withChange, withConnection, withRole } from './options.js';

export function register(program: Command): void {
  const command = program
    .command('detach')
    .description('before a migration: drop the views and conditions that would block it');
  withChange(withRole(withConnection(command)))
    .option('--dry-run', 'only show what it would do')
    .action(async (flags) => (await import('./run/remove.js')).run('detach', flags));
  examples(command, 'agentrole detach --yes && npm run migrate && agentrole apply --yes');
}
