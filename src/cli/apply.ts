import type { Command } from 'commander';
import { examples, nonEmpty, withChange, withConnection, withFormat, withPolicy } from './options.js';

export function register(program: Command): void {
  const command = program.command('apply').description('make the database match the policy, then log in as the role');
  withFormat(withChange(withPolicy(withConnection(command))), ['text', 'json'])
    .option('--plan <file>', 'refuse unless it does just what plan --out saved', nonEmpty)
    .option('--adopt', 'take over an existing role that agentrole did not create')
    .addHelpText('after', '\nIt asks first, unless --yes is given, or CI is set and there is a policy file.')
    .action(async (flags) => (await import('./run/apply.js')).run(flags));
  examples(command, 'agentrole apply', 'agentrole apply --yes --plan reviewed.plan --lock-wait 5m');
}
