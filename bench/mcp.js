// `serve`, through the official client over stdio, against the same query sent straight with `pg`.

import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { apply, url } from 'agentrole';
import pg from 'pg';
import { startRelay } from '../test/support/relay.js';
import { CLI, exec, median, memoryProbe, printTable, timed } from './measure.js';
import { load, tables } from './schemas.js';

const SMALL = 'SELECT id, title, amount FROM t1 LIMIT 10';
const HUGE = 'SELECT a.id, b.title FROM t1 a, t1 b';

async function medianOf(count, work) {
  const times = [];
  for (let run = 0; run < count; run++) times.push(await timed(work));
  return median(times);
}

export async function mcp({ server, folder, runs }) {
  const fill = "INSERT INTO t1 (id, title, amount) SELECT i, 'title ' || i, i FROM generate_series(1, 10000) i";
  const db = await load(server, { owner: [tables(1000), fill] });
  await apply({ db: db.url, cwd: folder });
  const agentUrl = (await url({ db: db.url, cwd: folder, kind: 'postgres' })).url;
  const probe = memoryProbe(folder);
  const relay = await startRelay(server, { delay: 20 });

  const columns = [];
  for (const [target, calls] of [
    [agentUrl, runs * 200],
    [relay.url(agentUrl), runs * 10],
  ]) {
    const client = new Client({ name: 'bench', version: '1' });
    const direct = new pg.Client({ connectionString: target });
    const call = async (name, args = {}) => {
      const result = await client.callTool({ name, arguments: args });
      if (result.isError) throw new Error(JSON.stringify(result));
    };
    const env = { ...process.env, ...probe.env, AGENTROLE_AGENT_URL: target };
    const column = {};
    column['Start, to the first answer, ms'] = await timed(async () => {
      await client.connect(
        new StdioClientTransport({ command: process.execPath, args: [CLI, 'serve'], env, stderr: 'ignore' }),
      );
      await call('query', { sql: SMALL });
    });
    await direct.connect();
    column['A direct `pg` query, ms'] = await medianOf(calls, () => direct.query(SMALL));
    column['`query`, ms'] = await medianOf(calls, () => call('query', { sql: SMALL }));
    column['`list_tables` of 1,000, ms'] = await medianOf(runs, () => call('list_tables'));
    column['`describe_table`, ms'] = await medianOf(runs, () => call('describe_table', { table: 't500' }));
    column['First page of 100 million rows, ms'] = await medianOf(runs, () => call('query', { sql: HUGE }));
    await Promise.all([client.close(), direct.end()]);
    column['Peak MB'] = probe.read();
    column['`log --verify` of those calls, ms'] = await timed(() =>
      exec(process.execPath, [CLI, 'log', '--verify'], { cwd: folder }),
    );
    column['`login`, ms'] = await timed(() =>
      exec(process.execPath, [CLI, 'login'], { cwd: folder, env: { ...process.env, AGENTROLE_AGENT_URL: target } }),
    );
    columns.push(column);
  }
  await relay.stop();
  printTable(
    ['', 'Loopback', '20 ms away'],
    Object.keys(columns[0]).map((name) => [name, ...columns.map((column) => column[name].toFixed(1))]),
  );
}
