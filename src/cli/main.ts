#!/usr/bin/env node
import { Command } from 'commander';
import { COMMANDS } from './commands.js';
import { examples } from './options.js';
import { withoutPasswords } from './typed-passwords.js';
import { VERSION } from './version.js';

// A reader that has seen enough, such as `head`, must neither stop an apply nor change the exit code.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return;
    if (stream === process.stdout) process.stderr.write(`Cannot write the output: ${error.message}\n`);
    process.once('exit', (code) => {
      process.exitCode = code || 1;
    });
  });
}

const ALWAYS_CONNECT = ['plan', 'apply', 'check', 'audit', 'rotate', 'disable', 'enable', 'detach', 'destroy'];

const program = new Command('agentrole')
  .description('Give an AI agent its own read-only Postgres login, and prove what it can reach.')
  .version(VERSION)
  .showHelpAfterError('Add --help to see the options and an example.')
  .configureOutput({ outputError: (text, write) => write(withoutPasswords(text)) })
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .hook('preAction', async (_program, command) => {
    // An agent starts `serve` in the project's folder, whose .env holds the admin's URL.
    if (command.name() !== 'serve') (await import('./dotenv.js')).loadDotenv();
    if (ALWAYS_CONNECT.includes(command.name())) await (await import('./early-login.js')).beginLogin(command);
  });

for (const register of COMMANDS) register(program);
examples(program, 'agentrole init', 'agentrole plan', 'agentrole apply', 'agentrole url').addHelpText(
  'after',
  '\nExit codes:\n  0  fine\n  1  error or bad usage\n  2  drift or open findings\n  3  blocked: a promise cannot be kept',
);

program.parseAsync().catch(async (error: unknown) => (await import('./failure.js')).fail(error));
