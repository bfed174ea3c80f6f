import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startServer } from '../test/support/server.js';
import { commands } from './commands.js';
import { contention } from './contention.js';
import { manyPolicies } from './many-policies.js';
import { mcp } from './mcp.js';
import { SHAPES } from './schemas.js';
import { startUp } from './start-up.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: 'string', default: '5' }, only: { type: 'string', default: '' } },
});

const SUITES = {
  start: startUp,
  ...Object.fromEntries(Object.entries(SHAPES).map(([name, shape]) => [name, (bench) => commands(bench, shape)])),
  serve: mcp,
  locks: contention,
  20000: manyPolicies,
};
const unknown = positionals.find((name) => !Object.hasOwn(SUITES, name));
if (unknown) throw new Error(`There is no suite "${unknown}". There are: ${Object.keys(SUITES).join(', ')}.`);

for (const name of Object.keys(process.env)) {
  if (/^(CI$|DATABASE_URL$|AGENTROLE_|PG(?!_BIN$))/.test(name)) delete process.env[name];
}

console.log(
  `${cpus().length} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
);
for (const name of positionals.length > 0 ? positionals : new Set(['start', ...Object.keys(SUITES)])) {
  const folder = mkdtempSync(join(tmpdir(), 'agentrole-bench-'));
  process.env.AGENTROLE_CONFIG_DIR = join(folder, 'config');
  const server = await startServer();
  try {
    console.log(`\n## ${name} (PostgreSQL ${server.version})\n`);
    await SUITES[name]({ server, folder, runs: Number(values.runs), only: new RegExp(values.only) });
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}
