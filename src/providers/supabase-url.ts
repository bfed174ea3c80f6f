import { isLocal } from '../connection/tls-mode.js';
import { AgentroleError } from '../errors.js';
import { printable } from '../quote.js';
import type { HostedMcp, McpUrl, McpUrlInput } from './provider.js';
import { projectRefOf } from './supabase.js';
import { arePinned, chooseGroups, chooseProject, type ProjectKey, type ToolGroups } from './url-parts.js';

const PROJECT: ProjectKey = {
  flag: '--project-ref',
  pattern: /^[a-z]{20}$/,
  help: "the 20 lowercase letters after /project/ in the Supabase dashboard's address",
};

const FEATURES: ToolGroups = {
  flag: '--features',
  standard: 'docs',
  pinned: ['docs'],
  unpinned: {
    database: "runs SQL as Supabase's own user, which reads every table and bypasses row security",
    debugging: 'shows the logs, which can hold any data',
    development: 'shows API keys and the types of every table',
    account: 'reaches your organizations and projects',
    functions: 'shows the source of Edge Functions',
    branching: "reaches the project's branches",
    storage: 'shows storage buckets and their settings',
    notebooks: "reaches the project's notebooks with your account's rights",
    feedback: 'sends text out of the session',
  },
};

const LOCAL_API_PORT = 54321;

function supabaseUrl(input: McpUrlInput): McpUrl {
  const { address, projectRef } = input;
  if (input.categories?.length || input.projectId !== undefined) {
    throw new AgentroleError('--category and --project-id are for Neon. Supabase takes --features and --project-ref.');
  }
  const features = chooseGroups(FEATURES, input.features, input.unpinned);
  const limits = `read_only=true&features=${features.names.join(',')}`;
  const { notes } = features;
  const alone =
    `Supabase's MCP server cannot log in as ${printable(input.role)}` +
    `${features.names.includes('database') ? '' : ', so this URL carries no SQL tools'}. ` +
    'For SQL as the role, pair it with "agentrole serve": "agentrole url --client NAME" sets up both.';
  const local = address !== undefined && isLocal(address);
  if (local && projectRef === undefined) {
    notes.push(
      `This is the URL of the Supabase CLI's local stack, on its default API port (${LOCAL_API_PORT}). ` +
        'For a hosted project, add --project-ref.',
    );
    return { url: `http://127.0.0.1:${LOCAL_API_PORT}/mcp?${limits}`, notes, alone };
  }
  const ref = chooseProject(PROJECT, projectRef, address && !local ? projectRefOf(address) : undefined);
  return { url: `https://mcp.supabase.com/mcp?project_ref=${ref}&${limits}`, notes, alone };
}

export const supabaseMcp: HostedMcp = {
  url: supabaseUrl,
  logsInAsRole: false,
  projectOption: 'projectRef',
  projectParameter: 'project_ref',
  urlPattern: /(?:mcp\.supabase\.com|:54321\/mcp)[^\s?"']*(\S*)/,
  commandPattern: /mcp-server-supabase/,
  isPinned: (query) => arePinned(FEATURES, query.getAll('features').slice(-1)),
};
