import { type Command, InvalidArgumentError } from 'commander';
import { examples, nonEmpty, withFormat } from './options.js';

function howMany(text: string): number {
  if (text === 'all') return Infinity;
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number, or "all".');
  return Number(text);
}

export function register(program: Command): void {
  const command = program.command('log').description('show or verify the log of the calls that serve has answered');
  withFormat(command, ['text', 'json', 'html'])
    .option('--role <name>', "only this role's calls", nonEmpty)
    .option('--last <n>', 'only the latest calls, or "all" (default: 1000)', howMany)
    .option('--verify', 'check the hash chain and print its head; exit 2 if it is broken')
    .option('--head <hash>', 'verify, and require that the log continues from this earlier head', nonEmpty)
    .option('--log-file <file>', 'the query log (default: AGENTROLE_LOG_FILE, or in the config folder)', nonEmpty)
    .action(async (flags) => (await import('./run/log.js')).run(flags));
  examples(
    command,
    'agentrole log --last 20',
    'agentrole log --format html > calls.html',
    'agentrole log --verify > head.txt',
    'agentrole log --verify --head "$(cat head.txt)"',
  );
}
