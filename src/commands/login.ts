import { type Address, describeAddress, type Env, parseAddress, roleOf } from '../connection/address.js';
import { sessionOn } from '../connection/connect.js';
import { type SavedConnection, saveConnection } from '../connection/credentials.js';
import { readSource, storeInKeychain, suppliedPassword } from '../connection/password.js';
import { AgentroleError } from '../errors.js';
import { AgentLogin } from '../mcp/database/agent-login.js';
import { inspect, inspectionNotes, refuseIfUnfit } from '../mcp/database/inspection.js';
import type { Target } from '../plan/plan.js';
import type { PasswordSource } from '../policy/policy.js';

export interface LoginOptions {
  /** The role's connection URL, with or without its password. By default, `AGENTROLE_AGENT_URL`. */
  readonly url?: string;
  /** What `serve --connection` will call it. */
  readonly name?: string;
  readonly password?: string;
  /** Saved in place of the password. For the keychain, a password given in another way is put there. */
  readonly source?: PasswordSource;
  /** Asked if the server wants a password and none was given. */
  readonly askPassword?: (login: string) => Promise<string>;
  /** Stands in for `process.env`. */
  readonly env?: Env;
  readonly signal?: AbortSignal;
}

export interface LoginResult {
  readonly connection: SavedConnection;
  readonly target: Target;
  readonly notes: readonly string[];
}

async function givenPassword(address: Address, { password, source }: LoginOptions, env: Env) {
  const role = roleOf(address);
  if (source && !('keychain' in source)) return (await readSource(source, role, env, address))?.password;
  return (
    password ??
    address.password ??
    (await suppliedPassword({ name: role }, 1, env))?.password ??
    (source && (await readSource(source, role, env, address))?.password)
  );
}

async function logIn(address: Address, { askPassword }: LoginOptions) {
  const attempt = async (address: Address) => ({ address, client: await new AgentLogin(address).connect({}) });
  try {
    return await attempt(address);
  } catch (error) {
    if (!(error instanceof AgentroleError && 'code' in error && error.code === 'NO_PASSWORD')) throw error;
    const password = await askPassword?.(describeAddress(address));
    if (password) return attempt({ ...address, password });
    throw new AgentroleError(
      `${describeAddress(address)} needs a password. Pipe it to --password-stdin, set AGENTROLE_PASSWORD, or run this on a terminal.`,
    );
  }
}

/** Tests the role's login and saves it. Throws `BlockedError`, having saved nothing, for one that `serve` would refuse. */
export async function login(options: LoginOptions = {}): Promise<LoginResult> {
  const { env = process.env, name, source, signal } = options;
  const url = options.url ?? env.AGENTROLE_AGENT_URL;
  if (!url?.trim()) throw new AgentroleError("Give the role's URL: agentrole login postgresql://ROLE@HOST/DATABASE");
  const written = parseAddress(url);
  const { address, client } = await logIn(
    { ...written, password: await givenPassword(written, options, env) },
    options,
  );
  const inspection = await inspect(sessionOn(client), new AgentLogin(address), signal).finally(() => client.close());
  refuseIfUnfit(inspection);
  if (source && 'keychain' in source && address.password)
    await storeInKeychain(roleOf(address), address.password, address);
  const connection = await saveConnection(address, { name, source });
  return { connection, target: inspection.target, notes: inspectionNotes(inspection) };
}
