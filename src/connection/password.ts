import { randomBytes } from 'node:crypto';
import { AgentroleError } from '../errors.js';
import type { PasswordSource, RolePolicy } from '../policy/policy.js';
import { printable } from '../quote.js';
import type { Address, Env } from './address.js';
import { readFromKeychain } from './keychain.js';
import { saslPrepared } from './scram.js';

export { storeInKeychain } from './keychain.js';

export interface SuppliedPassword {
  readonly password: string;
  /** Where it came from, in words. */
  readonly from: string;
}

const COMMAND_TIMEOUT = 120_000;
const MAX_BYTES = 1000;

export const generatePassword = (): string => randomBytes(32).toString('base64url');

export const passwordVariable = (role: string): string =>
  `AGENTROLE_PASSWORD_${role.toUpperCase().replace(/[^A-Z0-9]/g, '_')}`;

/** Its output is never shown, on either stream: a failing secret manager may print anything. */
async function runCommand(
  [program = '', ...args]: readonly string[],
  env: Env,
  from: string,
  cwd?: string,
): Promise<string> {
  const { execFile } = await import('node:child_process');
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { env, cwd, timeout: COMMAND_TIMEOUT }, (error, stdout) => {
      if (!error) return resolve(stdout);
      let how = `could not be run (${error.code ?? error.signal})`;
      if (typeof error.code === 'number') how = `exited with status ${error.code}`;
      else if (error.code === 'ENOENT') how = 'was not found';
      else if (error.killed) how = `did not finish within ${COMMAND_TIMEOUT / 1000} s`;
      reject(new AgentroleError(`No password: ${from} ${how}. Run it yourself to see why.`));
    });
    child.stdin?.end();
  });
}

async function checked(text: string, from: string): Promise<SuppliedPassword> {
  // Commands end their output with a line break, and CI secrets are often pasted with one.
  const password = text.replace(/[\r\n]+$/, '');
  const refuse = (problem: string) => new AgentroleError(`The password from ${from} ${problem}.`);
  if (password === '') throw refuse('is empty');
  if (/\p{Cc}/u.test(password)) throw refuse('has several lines or a control character. Supply the password alone');
  if (Buffer.byteLength(password) > MAX_BYTES) throw refuse(`is longer than ${MAX_BYTES} bytes`);
  if (/^(SCRAM-SHA-256\$\d+:|md5[0-9a-f]{32}$)/.test(password)) throw refuse('is a hash. Supply the password itself');
  const normalized = password.replace(/\p{Default_Ignorable_Code_Point}/gu, '').normalize('NFKC');
  if (normalized !== password && (await saslPrepared(password)) === undefined) {
    throw refuse('mixes Unicode characters that Postgres clients do not agree on. Choose another');
  }
  return { password, from };
}

/** Undefined only for a keychain that has no entry yet. */
export async function readSource(
  source: PasswordSource,
  role: string,
  env: Env,
  server: Address | undefined,
  cwd?: string,
): Promise<SuppliedPassword | undefined> {
  if ('env' in source) {
    const from = printable(source.env);
    const value = env[source.env];
    if (value === undefined) throw new AgentroleError(`No password for ${printable(role)}: ${from} is not set.`);
    return checked(value, from);
  }
  if ('command' in source) {
    // Its arguments may hold a token.
    const from = `the command "${printable(source.command[0] ?? '')}"`;
    return checked(await runCommand(source.command, env, from, cwd), from);
  }
  if (!server) throw new AgentroleError('A password in the keychain is kept per server, and no database was given.');
  const stored = await readFromKeychain(role, server);
  return stored === undefined ? undefined : checked(stored, 'the system keychain');
}

/**
 * Undefined means that the caller generates one. `roles` is the number of roles in the policy, or better their names:
 * only then can two that share a variable be caught. `server` is needed for the keychain.
 */
export async function suppliedPassword(
  role: Pick<RolePolicy, 'name' | 'password'>,
  roles: number | readonly string[],
  env: Env = process.env,
  server?: Address,
): Promise<SuppliedPassword | undefined> {
  if (role.password) return readSource(role.password, role.name, env, server);
  const variable = passwordVariable(role.name);
  const [count, names] = typeof roles === 'number' ? [roles, []] : [roles.length, roles];
  if (env[variable] !== undefined) {
    const twin = names.find((name) => name !== role.name && passwordVariable(name) === variable);
    if (twin === undefined) return readSource({ env: variable }, role.name, env, server);
    throw new AgentroleError(
      `${variable} could be meant for "${printable(role.name)}" or for "${printable(twin)}". ` +
        'Give each its own variable with password: { env: NAME }.',
    );
  }
  if (env.AGENTROLE_PASSWORD === undefined) return undefined;
  if (count === 1) return readSource({ env: 'AGENTROLE_PASSWORD' }, role.name, env, server);
  throw new AgentroleError(`AGENTROLE_PASSWORD serves one role, and there are ${count}. Set ${variable} instead.`);
}
