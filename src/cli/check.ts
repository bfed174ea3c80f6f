import type { Command } from 'commander';
import { examples, withConnection, withFormat, withPolicy } from './options.js';

export function register(program: Command): void {
  const command = program.command('check').description('test that the database still matches the policy');
  withFormat(withPolicy(withConnection(command)), ['text', 'json', 'sarif', 'html'])
    .addHelpText('after', '\nIt changes nothing, and exits 2 on drift or an open route.')
    .action(async (flags) => (await import('./run/check.js')).run(flags));
  examples(command, 'agentrole check', 'agentrole check --format html > check.html');
}
