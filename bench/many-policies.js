// `rls: all` over 20,000 tables, on a server with the default lock table.

import { CLI, exec, figure, memoryProbe, printTable, timed } from './measure.js';
import { load, tables } from './schemas.js';

export async function manyPolicies({ server, folder }) {
  const db = await load(server, { owner: [tables(20_000)] });
  const probe = memoryProbe(folder);
  const flags = ['--read', 'public.*', '--rls', 'all'];
  const rows = [];
  for (const args of [
    ['apply', '--yes', ...flags],
    ['plan', '--exit-code', ...flags],
    ['destroy', '--yes'],
  ]) {
    const env = { ...process.env, ...probe.env, DATABASE_URL: db.url };
    const took = await timed(() => exec(process.execPath, [CLI, ...args], { cwd: folder, env }));
    const [{ forced }] = await db.superuser('SELECT count(*)::int AS forced FROM pg_class WHERE relforcerowsecurity');
    rows.push([`\`${args[0]}\``, ...[took, probe.read(), forced].map(figure)]);
  }
  printTable(['', 'ms', 'Peak MB', 'Tables forced afterwards'], rows);
}
