// Row policies on 500 tables, while pgbench works on them and a long reader holds one.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, exec, figure, printTable, timed } from './measure.js';
import { load, tables } from './schemas.js';

const SECONDS = 30;
const READER_SECONDS = 8;

// Each transaction holds one table while it asks for another, in no fixed order.
const WORKLOAD = `\\set a random(1, 500)
\\set b random(1, 500)
BEGIN;
SELECT count(*) FROM t:a;
INSERT INTO t:b (id) VALUES (1);
COMMIT;
`;

export async function contention({ server, folder }) {
  const db = await load(server, { owner: [tables(500)] });
  writeFileSync(
    join(folder, 'agentrole.yaml'),
    'version: 1\nroles:\n  agent:\n    read:\n      public.*: { rows: active }\n',
  );
  writeFileSync(join(folder, 'workload.sql'), WORKLOAD);
  // pgbench exits with 2 if a query fails, and logs a deadlock as "failed".
  const traffic = exec(
    server.bin('pgbench'),
    ['-n', '-c', '8', '-R', '400', '-T', String(SECONDS), '-f', 'workload.sql', '--log', db.url],
    { cwd: folder },
  );
  await sleep(1000);
  const reader = db.as(db.owner, `BEGIN; TABLE t250; SELECT pg_sleep(${READER_SECONDS}); COMMIT`);
  await sleep(200);
  const took = await timed(() => exec(process.execPath, [CLI, 'apply', '--yes', '--db', db.url], { cwd: folder }));
  await Promise.all([traffic, reader]);
  if (took > (SECONDS - 2) * 1000)
    throw new Error('The apply outlasted the traffic, so the figures would leave part of it out.');

  const logs = readdirSync(folder).filter((name) => name.startsWith('pgbench_log'));
  // With a set rate, the time includes waiting for a turn behind earlier transactions.
  const times = logs
    .flatMap((name) => readFileSync(join(folder, name), 'utf8').trim().split('\n'))
    .map((line) => Number(line.split(' ')[2]) / 1000);
  printTable(
    ['Transactions', 'Failed', 'Worst, ms', 'The apply, ms'],
    [
      [
        times.length,
        times.filter(Number.isNaN).length,
        Math.max(...times.filter((time) => !Number.isNaN(time))),
        took,
      ].map(figure),
    ],
  );
}
