import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '../../connection/address.js';
import type { ClientName } from './client-names.js';

export type Entry = Readonly<Record<string, unknown>>;

export interface ClientProfile {
  readonly label: string;
  readonly format: 'json' | 'toml';
  /** The key that holds the servers. */
  readonly key: string;
  readonly projectFile?: string;
  userFile(env: Env): string;
  /** Fields that a stdio entry needs besides `command` and `args`. */
  readonly stdio?: Entry;
  /** How its file names the project's folder. Without one, servers start in that folder. */
  readonly projectFolder?: string;
  /** Passes one of the client's own variables to a server. Absent where it cannot. */
  forward?(variable: string): Entry;
  /** Absent where its file cannot hold a hosted server. */
  hosted?(url: string, tokenVariable?: string): Entry;
}

const home = (env: Env) => (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();

function applicationData(env: Env): string {
  if (process.platform === 'darwin') return join(home(env), 'Library', 'Application Support');
  if (process.platform === 'win32') return env.APPDATA || join(home(env), 'AppData', 'Roaming');
  return env.XDG_CONFIG_HOME || join(home(env), '.config');
}

/** A JSON file in which `${PREFIXNAME}` stands for a variable. */
const json = (prefix: string, remote: (url: string) => Entry) =>
  ({
    format: 'json',
    key: 'mcpServers',
    forward: (variable: string) => ({ env: { [variable]: `\${${prefix}${variable}}` } }),
    hosted: (url: string, token?: string) => ({
      ...remote(url),
      ...(token && { headers: { Authorization: `Bearer \${${prefix}${token}}` } }),
    }),
  }) as const;

const WORKSPACE = `\${workspaceFolder}`;

export const PROFILES: Readonly<Record<ClientName, ClientProfile>> = {
  'claude-code': {
    ...json('', (url) => ({ type: 'http', url })),
    label: 'Claude Code',
    projectFile: '.mcp.json',
    userFile: (env) => join(env.CLAUDE_CONFIG_DIR || home(env), '.claude.json'),
  },
  'claude-desktop': {
    label: 'Claude Desktop',
    format: 'json',
    key: 'mcpServers',
    userFile: (env) => join(applicationData(env), 'Claude', 'claude_desktop_config.json'),
  },
  cursor: {
    ...json('env:', (url) => ({ url })),
    label: 'Cursor',
    projectFile: '.cursor/mcp.json',
    userFile: (env) => join(home(env), '.cursor', 'mcp.json'),
    projectFolder: WORKSPACE,
  },
  vscode: {
    ...json('env:', (url) => ({ type: 'http', url })),
    label: 'VS Code',
    key: 'servers',
    projectFile: '.vscode/mcp.json',
    userFile: (env) => join(applicationData(env), 'Code', 'User', 'mcp.json'),
    stdio: { type: 'stdio' },
    projectFolder: WORKSPACE,
  },
  codex: {
    label: 'Codex',
    format: 'toml',
    key: 'mcp_servers',
    projectFile: '.codex/config.toml',
    userFile: (env) => join(env.CODEX_HOME || join(home(env), '.codex'), 'config.toml'),
    forward: (variable) => ({ env_vars: [variable] }),
    hosted: (url, token) => ({ url, ...(token && { bearer_token_env_var: token }) }),
  },
  gemini: {
    ...json('', (httpUrl) => ({ httpUrl })),
    label: 'Gemini CLI',
    projectFile: '.gemini/settings.json',
    userFile: (env) => join(home(env), '.gemini', 'settings.json'),
  },
  windsurf: {
    ...json('env:', (serverUrl) => ({ serverUrl })),
    label: 'Windsurf',
    userFile(env) {
      // It is now called Devin Desktop, and new installs keep their file under that name.
      const classic = join(home(env), '.codeium', 'windsurf');
      const renamed = join(process.platform === 'win32' ? applicationData(env) : join(home(env), '.config'), 'devin');
      return join([classic, renamed].find((folder) => existsSync(folder)) ?? classic, 'mcp_config.json');
    },
  },
};
