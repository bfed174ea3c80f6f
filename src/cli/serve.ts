import type { Command } from 'commander';
import { duration, examples, nonEmpty } from './options.js';

export function register(program: Command): void {
  const command = program
    .command('serve')
    .description('run an MCP server on stdio that logs in as the role')
    .option('--connection <name>', 'a saved connection (default: AGENTROLE_AGENT_URL, or the only one saved)', nonEmpty)
    .option('--max-rows <n>', 'the most rows in a result (default: 500)', Number)
    .option('--max-bytes <n>', 'the most bytes of rows in a result (default: 50000)', Number)
    .option('--recheck <duration>', 'how often to look for open routes while in use (default: 60s)', duration)
    .option('--log-file <file>', 'the query log (default: AGENTROLE_LOG_FILE, or in the config folder)', nonEmpty)
    .action(async (flags) => (await import('./run/serve.js')).run(flags));
  examples(command, 'agentrole serve', 'agentrole serve --connection staging --max-rows 100');
}
