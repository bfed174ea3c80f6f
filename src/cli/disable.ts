import type { Command } from 'commander';
import { examples, withConnection, withIgnoredYes, withRole } from './options.js';

export function register(program: Command): void {
  const command = program
    .command('disable')
    .description("the kill switch: refuse the role's logins and end its sessions");
  withIgnoredYes(withRole(withConnection(command)))
    .addHelpText('after', '\nIt never asks. With --role it works even if the policy file is broken.')
    .action(async (flags) => (await import('./run/switch.js')).run('disable', flags));
  examples(command, 'agentrole disable --role support_agent');
}
