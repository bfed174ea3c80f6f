import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { apply, queryLog } from '../../src/index.js';
import { parsePolicy } from '../../src/policy/parse.js';
import { CLI, folderWith } from '../support/cli.js';
import { SUPPORT_DESK } from '../support/postgres.js';

export const DESK_READS = {
  'public.products': {},
  'public.tickets': {},
  'public.ticket_replies': {},
  'public.orders': { rows: "region = 'EU'", view: true },
  'public.customers': { columns: ['id', 'name', 'email'], mask: { email: 'email' } },
};

export const policyText = (agent = {}, top = {}) =>
  JSON.stringify({ version: 1, roles: { agent: { read: ['public.*'], ...agent } }, ...top });

/** The support desk with a role `agent`, whose generated password is saved. */
export async function desk(server, agent = {}, { schema = '', kind = 'plain', top = {} } = {}) {
  const db = await server.fixture(kind, { schema: `${SUPPORT_DESK};${schema}` });
  const options = { db: db.url, policy: await parsePolicy(policyText(agent, top), 'agentrole.yaml') };
  await apply(options);
  return { db, options };
}

/** The official client, talking to `agentrole serve` over real stdio. */
export async function connectTo({ args = [], env = {}, cwd = folderWith(), launch = undefined, client = {} } = {}) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [CLI, 'serve', ...args],
    env: { AGENTROLE_CONFIG_DIR: process.env.AGENTROLE_CONFIG_DIR, HOME: cwd, ...env },
    cwd,
    stderr: 'ignore',
    ...launch,
  });
  const mcp = new Client({ name: 'test-client', version: '1.2' }, client);
  await mcp.connect(transport);
  onTestFinished(() => mcp.close());

  async function call(name, input = {}, options = {}) {
    const { content, isError } = await mcp.callTool({ name, arguments: input }, options);
    const { text } = content[0];
    const block = /<(untrusted-data-\w+)>\n(.*)\n<\/\1>/s.exec(text)?.[2];
    return { text, isError, data: block?.startsWith('{') ? JSON.parse(block) : undefined };
  }
  const query = (sql, options = {}) => call('query', { sql }, options);
  async function rows(sql) {
    const answer = await query(sql);
    if (answer.isError) throw new Error(answer.text);
    return answer.data.rows;
  }
  return { mcp, call, query, rows, pid: transport.pid };
}

export const logged = async () => (await queryLog()).entries;

/** The role's backends that are running a statement like this. */
export const running = async (db, like) =>
  db.superuser(`SELECT * FROM pg_stat_activity WHERE usename = 'agent' AND state = 'active' AND query LIKE '${like}'`);
