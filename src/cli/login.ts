import { type Command, Option } from 'commander';
import { examples, nonEmpty } from './options.js';

export function register(program: Command): void {
  const saving = ['name', 'passwordStdin', 'passwordEnv', 'keychain', 'config'];
  const command = program
    .command('login')
    .description("test and save the role's connection; needs no admin rights")
    .argument('[url]', "the role's URL, best without its password (default: AGENTROLE_AGENT_URL, or a prompt)")
    .option('--name <name>', 'what serve --connection will call it', nonEmpty)
    .option('--password-stdin', 'read the password from stdin (default: AGENTROLE_PASSWORD, or a prompt)')
    .addOption(
      new Option('--password-env <variable>', 'save no password: read this variable at each login')
        .argParser(nonEmpty)
        .conflicts(['passwordStdin', 'keychain']),
    )
    .option('--keychain', 'keep the password in the system keychain, not in a file')
    .addOption(
      new Option('--config <file>', "save no password: use the role's password source in this policy")
        .argParser(nonEmpty)
        .conflicts(['passwordEnv', 'keychain']),
    )
    .addOption(new Option('--list', 'show the saved connections').conflicts([...saving, 'forget']))
    .addOption(new Option('--forget <name>', 'remove a saved connection').argParser(nonEmpty).conflicts(saving))
    .action(async (url, flags) => (await import('./run/login.js')).run(url, flags));
  examples(
    command,
    'agentrole login postgresql://support_agent@db.example.com/shop --name production',
    'pass show shop/agent | agentrole login postgresql://support_agent@db.example.com/shop --password-stdin',
  );
}
