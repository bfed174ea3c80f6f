import { AgentroleError } from '../errors.js';
import { printable } from '../quote.js';
import { BRANCH_ID_SETTING, neon, PROJECT_ID_SETTING } from './neon.js';
import type { HostedMcp, McpUrl, McpUrlInput } from './provider.js';
import { arePinned, chooseGroups, chooseProject, type ProjectKey, type ToolGroups } from './url-parts.js';

const ROLE_NAME = /^[A-Za-z_][A-Za-z0-9_$]{0,62}$/;

const PROJECT: ProjectKey = {
  flag: '--project-id',
  pattern: /^(?!(ep|br)-)[a-z0-9-]{1,60}$/,
  help: "the id in the Neon console's project settings, such as quiet-river-12345678",
};

const viaApi = (what: string) => `reaches ${what} through Neon's API, with your account's rights`;

const CATEGORIES: ToolGroups = {
  flag: '--category',
  standard: 'querying',
  pinned: ['querying', 'docs'],
  unpinned: {
    schema: 'shows the definition of every table, hidden ones included',
    projects: viaApi('project details'),
    branches: viaApi('branches'),
    endpoints: viaApi('computes'),
    snapshots: viaApi('snapshots'),
    neon_auth: viaApi('Neon Auth'),
    data_api: viaApi('the Data API'),
    observability: viaApi('logs and metrics'),
    functions: viaApi('functions'),
    storage: viaApi('stored files'),
    realtime: viaApi('realtime data'),
  },
};

function agentInstructions(database: string | undefined): string {
  return [
    "For the agent's instructions:",
    ...(database === undefined ? [] : [`  Use the database ${printable(JSON.stringify(database))}.`]),
    '  To list the tables and columns that you may read, run:',
    "    SELECT table_schema, table_name, string_agg(column_name, ', ' ORDER BY ordinal_position) AS columns",
    "    FROM information_schema.columns WHERE table_schema NOT IN ('pg_catalog', 'information_schema') GROUP BY 1, 2",
    '  Name the columns that you need: SELECT * fails on a table that has a withheld column.',
  ].join('\n');
}

function neonUrl(input: McpUrlInput): McpUrl {
  const { role, settings } = input;
  if (input.features?.length || input.projectRef !== undefined) {
    throw new AgentroleError('--features and --project-ref are for Supabase. Neon takes --category and --project-id.');
  }
  if (!ROLE_NAME.test(role)) {
    throw new AgentroleError(
      `Neon's MCP server cannot be pinned to "${printable(role)}": it takes only letters, digits, _ and $, ` +
        'starting with a letter or _. Rename the role, or use "agentrole serve".',
    );
  }
  if (neon.isPlatformRole(role))
    throw new AgentroleError(`"${role}" is one of Neon's own roles. Name the agent's role.`);
  const projectId = chooseProject(PROJECT, input.projectId, settings[PROJECT_ID_SETTING] || undefined);
  const categories = chooseGroups(CATEGORIES, input.categories, input.unpinned);
  const query = new URLSearchParams({ readonly: 'true', projectId });
  for (const name of categories.names) query.append('category', name);
  query.append('roleName', role);
  const branch = settings[BRANCH_ID_SETTING];
  return {
    url: `https://mcp.neon.tech/mcp?${query}`,
    notes: [
      ...categories.notes,
      "This URL cannot pin a branch. The agent gets the project's default branch unless it picks another, where " +
        `the role may have older grants${branch ? ` (this database is on ${printable(branch)})` : ''}. ` +
        '"agentrole serve" can pin one.',
      'If the client has signed in to Neon before, sign in again: OAuth fixes these limits at sign-in.',
      agentInstructions(input.address?.database),
    ],
  };
}

export const neonMcp: HostedMcp = {
  url: neonUrl,
  logsInAsRole: true,
  projectOption: 'projectId',
  projectParameter: 'projectId',
  urlPattern: /mcp\.neon\.tech[^\s?"']*(\S*)/,
  commandPattern: /mcp-server-neon/,
  isPinned: (query, roles) =>
    roles.includes(query.get('roleName') ?? '') && arePinned(CATEGORIES, query.getAll('category')),
};
