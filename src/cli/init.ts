import type { Command } from 'commander';
import { type ConnectionFlags, examples, nonEmpty, type RoleFlags, repeatable, withConnection } from './options.js';

export interface InitFlags extends ConnectionFlags, RoleFlags {
  readonly yes?: boolean;
  readonly template?: string;
  readonly schema?: readonly string[];
  readonly rows?: string;
  readonly sample?: boolean;
  readonly update?: boolean;
  readonly force?: boolean;
}

async function run(flags: InitFlags): Promise<void> {
  const [{ init }, { AgentroleError }, { canPrompt }, { initText }, { interruptibly }, { out, styleOf }] =
    await Promise.all([
      import('../commands/init.js'),
      import('../errors.js'),
      import('./confirm.js'),
      import('../report/init-text.js'),
      import('./interrupt.js'),
      import('./output.js'),
    ]);
  if (!flags.yes && !canPrompt()) {
    throw new AgentroleError('There is no terminal on which to ask. Add --yes to take the safe answers.');
  }
  const questions = flags.yes ? undefined : await import('./init-wizard.js');
  const result = await interruptibly((controls) =>
    init({ ...flags, ...controls, schemas: flags.schema, interview: questions?.wizard(controls.signal) }),
  );
  out(initText(result, flags, styleOf(process.stdout)));
  if (result.outcome === 'declined') process.exitCode = 1;
}

export function register(program: Command): void {
  const command = withConnection(program.command('init').description('look at the database and write a policy for it'))
    .option('--config <file>', 'the file to write (default: agentrole.yaml)', nonEmpty)
    .option('--role <name>', "the role's name (default: agent_reader); with --update, only this role", nonEmpty)
    .option('--template <name>', 'analyst, developer, operations or support (default: developer)', nonEmpty)
    .option('--schema <name>', 'a schema to read; repeatable (default: all but private ones)', repeatable)
    .option('--rows <all>', "read every user's rows of tables that have row security")
    .option('--sample', 'also test some values, inside the server, for keys and password hashes')
    .option('--update', 'add new tables to the file and remove vanished ones')
    .option('--force', 'replace the file if it exists')
    .option('-y, --yes', 'ask nothing and take the safe answers');
  examples(
    command,
    'agentrole init',
    'agentrole init --yes --template analyst --rows all --sample',
    'agentrole init --update',
  ).action(run);
}
