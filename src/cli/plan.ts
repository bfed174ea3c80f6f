import type { Command } from 'commander';
import { examples, nonEmpty, withConnection, withFormat, withPolicy } from './options.js';

export function register(program: Command): void {
  const command = program.command('plan').description('show who will read what, and the SQL; changes nothing');
  withFormat(withPolicy(withConnection(command)), ['text', 'sql', 'json', 'markdown'])
    .option('--exit-code', 'exit 2 if there are changes')
    .option('--out <file>', 'also save the plan, for apply --plan', nonEmpty)
    .option('--adopt', 'take over an existing role that agentrole did not create')
    .action(async (flags) => (await import('./run/plan.js')).run(flags));
  examples(
    command,
    'agentrole plan',
    "agentrole plan --read 'public.*' --hide public.payments",
    'agentrole plan --format markdown --out reviewed.plan > comment.md',
  );
}
