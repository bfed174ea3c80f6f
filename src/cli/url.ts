import { type Command, Option } from 'commander';
import { CLIENT_NAMES } from '../mcp/clients/client-names.js';
import { examples, nonEmpty, repeatable, withConnection, withRole } from './options.js';

export function register(program: Command): void {
  const command = program.command('url').description("print an MCP URL, or a client's config, pinned to the role");
  withRole(withConnection(command), 'only this role (default: with --client, all of the policy)')
    .addOption(new Option('--neon', "Neon's hosted MCP server").conflicts(['supabase', 'postgres']))
    .addOption(new Option('--supabase', "Supabase's hosted MCP server, with no SQL tools").conflicts('postgres'))
    .option('--postgres', "the role's connection string, with its password; with --client, agentrole serve")
    .option('--project-id <id>', 'the Neon project (default: from the database)', nonEmpty)
    .option('--project-ref <ref>', 'the Supabase project (default: from the connection URL)', nonEmpty)
    .option('--category <names>', "Neon's tool groups; repeatable (default: querying)", repeatable)
    .option('--features <names>', "Supabase's tool groups; repeatable (default: docs)", repeatable)
    .option('--unpinned', 'allow tool groups that sidestep the role')
    .addOption(new Option('--client <name>', "print this client's config instead").choices(CLIENT_NAMES))
    .option('--write', "merge the config into the client's file")
    .addOption(
      new Option('--scope <scope>', "which of the client's files (default: the project's, if it has one)").choices([
        'project',
        'user',
      ]),
    )
    .option('--token-env <variable>', 'authenticate to the hosted server with the API key in this variable')
    .option('--connection <name>', 'the saved connection that serve is to use, where several fit', nonEmpty)
    .action(async (flags) => (await import('./run/url.js')).run(flags));
  examples(
    command,
    'agentrole url --neon',
    'agentrole url --client claude-code --write',
    'agentrole url --neon --client codex --token-env NEON_API_KEY',
  );
}
