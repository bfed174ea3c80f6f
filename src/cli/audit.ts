import { type Command, InvalidArgumentError } from 'commander';
import { examples, nonEmpty, withConnection, withFormat } from './options.js';

function roleName(value: string): string {
  if (/^postgres(ql)?:\/\//i.test(value)) throw new InvalidArgumentError('A connection string goes after --db.');
  return nonEmpty(value);
}

export function register(program: Command): void {
  const command = program
    .command('audit')
    .description('show what any role can really do; needs no policy')
    .argument('[role]', 'the role (default: the one that connects)', roleName);
  withFormat(withConnection(command), ['text', 'json', 'sarif', 'html'])
    .addHelpText('after', '\nIt exits 2 if the role can change data, bypass row security or read secrets.')
    .action(async (role, flags) => (await import('./run/audit.js')).run({ ...flags, role }));
  examples(command, 'agentrole audit', 'agentrole audit supabase_read_only_user --format html > audit.html');
}
