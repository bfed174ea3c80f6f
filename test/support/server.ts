// Imports nothing from vitest, so that benchmarks can use it too.

import { buildFixture, type Fixture, type FixtureKind, type FixtureOptions } from '../fixtures/fixture.js';
import { type Cluster, findBinaries, type ServerOptions, startLocalCluster } from './local-cluster.js';
import { prepareReset } from './reset.js';
import { type Rows, SUPERUSER, urlAt, withLogin } from './sql.js';

export type { ServerOptions } from './local-cluster.js';
export { PASSWORD, SUPERUSER } from './sql.js';

export interface Server extends Cluster {
  /** The major version. */
  readonly version: number;
  url(user: string, database: string, password?: string): string;
  /** Returns the last statement's rows. */
  superuser(sql: string, database?: string): Promise<Rows>;
  /** Ends every session, and leaves only the stock databases and roles. */
  reset(): Promise<void>;
  /** Resets, then builds an imitation of a provider. */
  fixture(kind: FixtureKind, options?: FixtureOptions): Promise<Fixture>;
}

export async function startServer(options: ServerOptions = {}): Promise<Server> {
  const binaries = findBinaries();
  const cluster = binaries
    ? await startLocalCluster(binaries, options)
    : await (await import('./docker-cluster.js')).startDockerCluster(options);
  const { port } = cluster;
  const superuser = (sql: string, database = 'postgres') =>
    withLogin({ port, user: SUPERUSER, database }, (query) => query(sql));
  try {
    const [row] = await superuser('SHOW server_version_num');
    const server: Server = {
      ...cluster,
      version: Math.floor(row?.server_version_num / 10_000),
      url: (user, database, password) => urlAt(port, user, database, password),
      superuser,
      reset: await prepareReset(port),
      fixture: (kind, fixtureOptions) => buildFixture(server, kind, fixtureOptions),
    };
    return server;
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}
