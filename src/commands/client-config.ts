import { resolve } from 'node:path';
import { type Address, describeAddress, type Env, roleAddress } from '../connection/address.js';
import { findConnection, listConnections } from '../connection/credentials.js';
import { AgentroleError } from '../errors.js';
import { CLIENT_NAMES, type ClientName } from '../mcp/clients/client-names.js';
import { type Launch, projectLaunch, userLaunch } from '../mcp/clients/launch.js';
import { type ClientProfile, type Entry, PROFILES } from '../mcp/clients/profiles.js';
import { unpinnedEntries } from '../mcp/clients/unpinned.js';
import type { RolePolicy } from '../policy/policy.js';
import { HOSTED } from '../providers/index.js';
import { ident, printable } from '../quote.js';
import { pinning, type UrlOptions } from './url.js';

export interface ClientConfigOptions extends UrlOptions {
  readonly client: ClientName;
  /** Which of the client's files. By default the project's, if it has one. */
  readonly scope?: 'project' | 'user';
  /** Merge the entries into that file. */
  readonly write?: boolean;
  /** The variable that holds the provider's API key, for a hosted server that is used unattended. */
  readonly tokenEnv?: string;
  /** The saved connection for `serve`. By default, the role's on the database at hand. */
  readonly connection?: string;
}

export interface ClientConfig {
  readonly file: string;
  /** The entries alone, in the file's format. It holds no secret. */
  readonly text: string;
  readonly servers: Readonly<Record<string, Entry>>;
  /** With `write`: the entries that changed, and the file's others that reach the database without the role. */
  readonly written?: {
    readonly added: readonly string[];
    readonly updated: readonly string[];
    readonly unpinned: readonly { readonly name: string; readonly reason: string }[];
  };
  readonly notes: readonly string[];
}

const VARIABLE = /^[A-Za-z_]\w*$/;

function checked({ client, scope, tokenEnv }: ClientConfigOptions): ClientProfile {
  if (!CLIENT_NAMES.includes(client)) throw new AgentroleError(`--client takes one of: ${CLIENT_NAMES.join(', ')}.`);
  const profile = PROFILES[client];
  if (scope === 'project' && !profile.projectFile)
    throw new AgentroleError(`${profile.label} has no project file. Drop --scope.`);
  // Capitals only and never echoed: the likeliest wrong value is the key itself, which would pass for a name.
  if (tokenEnv !== undefined && !/^[A-Z_][A-Z0-9_]*$/.test(tokenEnv))
    throw new AgentroleError(
      '--token-env takes the name of a variable in capitals, such as NEON_API_KEY, not its value.',
    );
  if (tokenEnv !== undefined && !profile.hosted)
    throw new AgentroleError(`${profile.label}'s file cannot hold a hosted server. Drop --token-env.`);
  return profile;
}

async function savedFor(role: string, admin: Address | undefined, name: string | undefined) {
  if (name !== undefined) {
    const saved = await findConnection(name);
    const expected = admin ? describeAddress(roleAddress(admin, role, '')) : undefined;
    if (saved.role === role && (expected ?? describeAddress(saved.address)) === describeAddress(saved.address))
      return saved;
    throw new AgentroleError(
      `That connection is ${describeAddress(saved.address)}, not ${expected ?? `${ident(role)}'s`}.`,
    );
  }
  const own = (await listConnections()).filter((saved) => saved.role === role);
  if (!admin) return own.length > 0 ? findConnection(role) : undefined;
  return own.find(({ address }) => describeAddress(address) === describeAddress(roleAddress(admin, role, '')));
}

async function serveEntry(role: RolePolicy, admin: Address | undefined, options: ClientConfigOptions, launch: Launch) {
  const profile = PROFILES[options.client];
  const saved = await savedFor(role.name, admin, options.connection);
  const address = saved?.address ?? (admin && roleAddress(admin, role.name, ''));
  // Unlike a name given at login, this one is the same on every teammate's machine.
  const name = address ? describeAddress(address) : role.name;
  const source = saved ? saved.source : role.password;
  const variable = source && 'env' in source ? source.env : undefined;
  const passed = variable !== undefined && VARIABLE.test(variable) ? profile.forward?.(variable) : undefined;
  const notes = saved ? [] : [`No connection is saved here for ${ident(role.name)}. Save it with agentrole login.`];
  if (variable !== undefined) {
    const from = `${ident(role.name)}'s password comes from ${printable(variable)}`;
    notes.push(
      passed
        ? `${from}, which must be set where ${profile.label} starts.`
        : `${from}, which ${profile.label} cannot pass on. Save the password itself with agentrole login.`,
    );
  }
  const env = { ...launch.env, ...(passed?.env as Env) };
  const entry = {
    ...profile.stdio,
    command: launch.command,
    args: [...launch.args, 'serve', '--connection', name],
    ...passed,
    ...(Object.keys(env).length > 0 && { env }),
  };
  return { entry, address, notes };
}

/** An MCP client's entries for the policy's roles, each pinned to its role. */
export async function clientConfig(options: ClientConfigOptions): Promise<ClientConfig> {
  const { env = process.env, cwd = process.cwd(), tokenEnv } = options;
  const profile = checked(options);
  const projectFile = options.scope === 'user' ? undefined : profile.projectFile;
  const file = resolve(cwd, projectFile ?? profile.userFile(env));
  const launch = projectFile ? projectLaunch(profile, cwd, env) : userLaunch(env);
  const { kind, policy, admin, settings, notes: checks } = await pinning(options);
  if (kind === 'postgres' && tokenEnv !== undefined)
    throw new AgentroleError('--token-env is for the hosted servers of --neon and --supabase.');

  const servers: Record<string, Entry> = {};
  const notes = [...checks];
  const add = (prefix: string, role: string, entry: Entry) => {
    // Clients build tool names from these, and allow few characters.
    const name = `${prefix}-${role.replace(/[^\w-]/g, (character) => `-${character.charCodeAt(0).toString(16)}`)}`;
    servers[name] = entry;
  };
  let [address, url] = [admin, ''];
  for (const role of policy.roles) {
    if (kind !== 'postgres') {
      const { logsInAsRole } = HOSTED[kind];
      const hosted = HOSTED[kind].url({ ...options, role: role.name, address: admin, settings });
      url = hosted.url;
      if (profile.hosted) {
        add(kind, logsInAsRole ? role.name : 'hosted', profile.hosted(url, tokenEnv));
        notes.push(...hosted.notes);
        if (logsInAsRole) continue;
      } else
        notes.push(`${profile.label}'s file cannot hold a hosted server. Settings > Connectors takes its URL: ${url}`);
    }
    const served = await serveEntry(role, admin, options, launch);
    add('agentrole', role.name, served.entry);
    address ??= served.address;
    notes.push(...served.notes, ...launch.notes);
  }

  const { format } = await (profile.format === 'toml'
    ? import('../mcp/clients/toml-format.js')
    : import('../mcp/clients/json-format.js'));
  const config = { file, servers, text: format.print(profile.key, servers), notes: [...new Set(notes)] };
  if (!options.write) return config;
  const { mergeIntoFile } = await import('../mcp/clients/merge-file.js');
  const { others, ...changes } = await mergeIntoFile(file, format, profile.key, servers);
  const hosted = kind === 'postgres' ? undefined : { server: HOSTED[kind], url };
  const unpinned = unpinnedEntries(others, { roles: policy.roles.map(({ name }) => name), address, hosted });
  return { ...config, written: { ...changes, unpinned } };
}
