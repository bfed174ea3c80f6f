import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PostgreSqlContainer } from '@testcontainers/postgresql';
import type { Cluster, ServerOptions } from './local-cluster.js';
import { onFreePort, scratch } from './processes.js';
import { PASSWORD, SUPERUSER } from './sql.js';

const IMAGE = 'postgres:17';

const INSTALL =
  'The tests need PostgreSQL 14 or later. Install it (apt install postgresql, brew install postgresql@17), ' +
  'set PG_BIN to the folder that holds initdb, or start Docker.';

class LoopbackContainer extends PostgreSqlContainer {
  /** A fixed port also survives a restart. */
  onPort(port: number) {
    this.hostConfig.PortBindings = { '5432/tcp': [{ HostIp: '127.0.0.1', HostPort: String(port) }] };
    return this;
  }
}

export async function startDockerCluster(options: ServerOptions): Promise<Cluster> {
  if (options.files || options.standbyOf) {
    throw new Error('This test needs PostgreSQL installed locally, not in Docker. Install it, or set PG_BIN.');
  }
  const settings = Object.entries({ fsync: 'off', ...options.settings });
  const container = await onFreePort((port) =>
    new LoopbackContainer(IMAGE)
      .withUsername(SUPERUSER)
      .withPassword(PASSWORD)
      .withDatabase('postgres')
      .withEnvironment({ POSTGRES_INITDB_ARGS: '--encoding=UTF8 --locale=C' })
      .withCommand(['postgres', ...settings.flatMap(([name, value]) => ['-c', `${name}=${value}`])])
      .onPort(port)
      .start(),
  ).catch((error) => {
    throw new Error(`${INSTALL} (Docker: ${error.message})`);
  });
  const folder = scratch();
  return {
    port: container.getPort(),
    bin(name) {
      const path = join(folder.path, name);
      writeFileSync(path, `#!/bin/sh\nexec docker run --rm -i --network host ${IMAGE} ${name} "$@"\n`, { mode: 0o755 });
      return path;
    },
    log: () => spawnSync('docker', ['logs', container.getId()], { encoding: 'utf8', maxBuffer: 2 ** 28 }).stderr,
    restart: () => container.restart(),
    async stop() {
      await container.stop();
      folder.remove();
    },
  };
}
