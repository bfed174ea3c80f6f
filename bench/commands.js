// Every command, through the CLI and the library, on loopback and at a distance.

import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apply, check, destroy, plan, statementsOf } from 'agentrole';
import { startRelay } from '../test/support/relay.js';
import { CLI, exec, figure, median, memoryProbe, printTable, timed } from './measure.js';
import { floor, openTofu } from './peers.js';
import { load } from './schemas.js';

const DELAY_MS = 20;
const POLICY = 'version: 1\nroles:\n  agent:\n    read:\n      - public.*\n';

/** One pass through the role's life. Each entry leaves the database as the next one needs it. */
function lifeOf({ cli, call, peers, tidy }) {
  const { base, tofu } = peers;
  return [
    ['The floor', base.run, async () => tidy(await base.undo())],
    ...(tofu
      ? [
          ['OpenTofu, first apply', (url) => tofu.apply(tofu.configure(url))],
          ['OpenTofu, empty plan', tofu.plan, async () => tidy(await tofu.undo())],
        ]
      : []),
    ['`init --yes`', cli(['init', '--yes', '--config', 'proposed.yaml'])],
    ['`plan`, first', cli(['plan'])],
    ['`apply`, first', cli(['apply', '--yes']), tidy],
    ['`plan`, empty', cli(['plan'])],
    ['`apply`, empty', cli(['apply', '--yes'])],
    ['`check`', cli(['check'])],
    ['`check --format html`', cli(['check', '--format', 'html'])],
    ['`audit` of the role', cli(['audit', 'agent'])],
    ['`audit` of the owner', cli(['audit'], 2)],
    ['`url`', cli(['url'])],
    ['`detach`', cli(['detach', '--yes'])],
    ['`rotate`', cli(['rotate'])],
    ['`disable`', cli(['disable'])],
    ['`enable`', cli(['enable'])],
    ['`destroy`', cli(['destroy', '--yes']), tidy],
    ['Library `apply`, first', call(apply), tidy],
    ['Library `plan`, empty', call(plan)],
    ['Library `check`', call(check)],
    ['Library `destroy`', call(destroy), tidy],
  ];
}

export async function commands({ server, folder, runs, only }, shape) {
  const db = await load(server, shape);
  writeFileSync(join(folder, 'agentrole.yaml'), POLICY);
  const probe = memoryProbe(folder);
  const planned = await plan({ db: db.url, cwd: folder });
  const grants = statementsOf(planned)
    .map(({ sql }) => sql)
    .filter((sql) => sql.startsWith('GRANT SELECT ('));
  const names = planned.roles[0].reads.map(({ table }) => table.replace('public.', ''));

  const life = lifeOf({
    peers: { base: floor(server, db, grants), tofu: shape.peers ? await openTofu(folder, names) : undefined },
    tidy: () => db.superuser('VACUUM ANALYZE'),
    call: (command) => (url) => command({ db: url, cwd: folder }),
    cli: (args, status) => async (url, warmUp) => {
      rmSync(join(folder, 'proposed.yaml'), { force: true });
      const env = { ...process.env, ...(warmUp && probe.env), DATABASE_URL: url };
      await exec(process.execPath, [CLI, ...args], { cwd: folder, env, status });
      return warmUp ? { memory: probe.read() } : undefined;
    },
  }).filter(([name]) => only.test(name));

  const relay = await startRelay(server);
  const results = new Map(life.map(([name]) => [name, { near: [], far: [] }]));
  // An untimed pass warms the caches, and takes the peak memory and the round trips.
  for (const [name, run, after] of life) {
    relay.reset();
    const { memory } = (await run(relay.url(db.url), true)) ?? {};
    Object.assign(results.get(name), { memory, trips: relay.roundTrips()[db.name] });
    await after?.();
  }
  relay.reset({ delay: DELAY_MS });
  for (let pass = 0; pass < (shape.slow ? Math.min(runs, 3) : runs); pass++) {
    for (const [distance, url] of Object.entries({ near: db.url, far: relay.url(db.url) })) {
      for (const [name, run, after] of life) {
        results.get(name)[distance].push(await timed(() => run(url)));
        await after?.();
      }
    }
  }
  await relay.stop();
  printTable(
    ['', 'Loopback, ms', `${DELAY_MS} ms away, ms`, 'Round trips', 'Peak MB'],
    [...results].map(([name, { near, far, trips, memory }]) => [
      name,
      ...[median(near), median(far), trips, memory].map(figure),
    ]),
  );
}
