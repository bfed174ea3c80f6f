import type { Command } from 'commander';
import { examples, withConnection, withIgnoredYes, withRole } from './options.js';

export function register(program: Command): void {
  const command = program.command('enable').description('let a disabled role log in again');
  withIgnoredYes(withRole(withConnection(command))).action(async (flags) =>
    (await import('./run/switch.js')).run('enable', flags),
  );
  examples(command, 'agentrole enable --role support_agent');
}
