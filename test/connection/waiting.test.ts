import { expect, onTestFinished, test } from 'vitest';
import { parseAddress } from '../../src/connection/address.js';
import { connect } from '../../src/connection/connect.js';
import { SUPERUSER, startServer } from '../support/postgres.js';
import { runAsServer } from '../support/processes.js';
import { startStandby } from '../support/standby.js';

test('a server that is not yet accepting connections is waited for', async () => {
  const primary = await startServer();
  onTestFinished(primary.stop);
  const standby = await startStandby(primary);
  onTestFinished(standby.stop);
  // Without hot_standby it answers "cannot connect now" until it is promoted.
  const [{ data_directory }] = await standby.superuser('SHOW data_directory');
  await standby.superuser('ALTER SYSTEM SET hot_standby = off');
  await standby.restart();
  const address = parseAddress(standby.url(SUPERUSER, 'postgres'));
  const refusals = () => standby.log().match(/FATAL: {2}the database system is (starting up|not)/g)?.length ?? 0;

  const connecting = connect(address);
  await expect.poll(refusals).toBeGreaterThan(1);
  await runAsServer(standby.bin('pg_ctl'), ['promote', '-D', data_directory]);
  const session = await connecting;
  onTestFinished(() => session.close());
  expect(await session.run(['SELECT pg_is_in_recovery() AS standby'])).toEqual([[{ standby: false }]]);
});
