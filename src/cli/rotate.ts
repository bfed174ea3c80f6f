import type { Command } from 'commander';
import { examples, withConnection, withIgnoredYes, withRole } from './options.js';

export function register(program: Command): void {
  const command = program.command('rotate').description('give the role a new password');
  withIgnoredYes(withRole(withConnection(command))).action(async (flags) =>
    (await import('./run/rotate.js')).run(flags),
  );
  examples(command, 'agentrole rotate', 'agentrole rotate --role support_agent');
}
