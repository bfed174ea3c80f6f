import { text } from 'node:stream/consumers';
import { login } from '../../commands/login.js';
import { describeAddress, parseAddress, roleOf } from '../../connection/address.js';
import { findConnection, forgetConnection, listConnections } from '../../connection/credentials.js';
import { AgentroleError } from '../../errors.js';
import { loadPolicy } from '../../policy/load.js';
import type { PasswordSource } from '../../policy/policy.js';
import { printable, shellWord } from '../../quote.js';
import { targetText } from '../../report/target.js';
import { canPrompt } from '../confirm.js';
import { note, out } from '../output.js';

interface Flags {
  readonly name?: string;
  readonly passwordStdin?: boolean;
  readonly passwordEnv?: string;
  readonly keychain?: boolean;
  readonly config?: string;
  readonly list?: boolean;
  readonly forget?: string;
}

async function askHidden(message: string): Promise<string> {
  const { password } = await import('@inquirer/prompts');
  return password({ message, mask: true }, { output: process.stderr });
}

async function fromStdin(): Promise<string> {
  if (process.stdin.isTTY) throw new AgentroleError('--password-stdin reads from a pipe. Leave it out to be asked.');
  const password = (await text(process.stdin)).replace(/[\r\n]+$/, '');
  if (/^[^\r\n]+$/.test(password)) return password;
  throw new AgentroleError('--password-stdin takes one line: the password alone.');
}

async function sourceOf({ passwordEnv, keychain, config }: Flags, url?: string): Promise<PasswordSource | undefined> {
  if (passwordEnv !== undefined) return { env: passwordEnv };
  if (keychain) return { keychain };
  if (config === undefined || !url) return undefined;
  const [role] = (await loadPolicy({ config, role: roleOf(parseAddress(url)) })).roles;
  if (role?.password) return role.password;
  throw new AgentroleError(`${printable(config)} names no password source for this role. Drop --config.`);
}

async function list(): Promise<void> {
  const connections = await listConnections();
  if (connections.length === 0) note('No connection is saved.');
  for (const { name, address } of connections)
    out([...new Set([printable(name), describeAddress(address)])].join('  '));
}

async function forget(name: string): Promise<void> {
  const { address } = await findConnection(name);
  await forgetConnection(address);
  out(`Forgot ${describeAddress(address)}.`);
}

export async function run(given: string | undefined, flags: Flags): Promise<void> {
  if (flags.list) return list();
  if (flags.forget !== undefined) return forget(flags.forget);
  const url =
    given ??
    process.env.AGENTROLE_AGENT_URL ??
    (canPrompt() ? await askHidden("The role's connection URL:") : undefined);
  const { connection, target, notes } = await login({
    url,
    name: flags.name,
    password: flags.passwordStdin ? await fromStdin() : undefined,
    source: await sourceOf(flags, url),
    askPassword: canPrompt() ? (who) => askHidden(`Password for ${who}:`) : undefined,
  });
  for (const line of [`Connected to ${targetText(target)}.`, ...notes]) note(line);
  out(`Saved. To use it: agentrole serve --connection ${shellWord(connection.name)}`);
}
