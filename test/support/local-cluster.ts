import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { giveToServer, onFreePort, runAsServer, scratch } from './processes.js';
import { PASSWORD, SUPERUSER, urlAt } from './sql.js';

export interface ServerOptions {
  /** Lines for postgresql.conf. */
  readonly settings?: Readonly<Record<string, string | number | boolean>>;
  /** Files for the data folder, by name: certificates, or a pg_hba.conf. */
  readonly files?: Readonly<Record<string, string>>;
  /** Start as a streaming standby of this server. */
  readonly standbyOf?: { readonly port: number };
}

export interface Cluster {
  readonly port: number;
  /** The folder of its Unix socket. */
  readonly socketDir?: string;
  /** The path of psql, pg_dump, pgbench... */
  bin(name: string): string;
  log(): string;
  restart(): Promise<void>;
  stop(): Promise<void>;
}

const INSTALL_FOLDERS = [
  ['/usr/lib/postgresql', /^\d+$/],
  ['/usr', /^pgsql-\d+$/],
  ['/opt/homebrew/opt', /^postgresql/],
  ['/usr/local/opt', /^postgresql/],
  ['/Applications/Postgres.app/Contents/Versions', /^\d+$/],
] as const;

const hasServer = (folder: string) => ['initdb', 'pg_ctl', 'postgres'].every((name) => existsSync(join(folder, name)));

export function findBinaries(): string | undefined {
  const { PG_BIN, PATH = '' } = process.env;
  if (PG_BIN && !hasServer(PG_BIN)) throw new Error(`PG_BIN is ${PG_BIN}, which has no initdb, pg_ctl and postgres.`);
  if (PG_BIN) return PG_BIN;
  const installed = INSTALL_FOLDERS.flatMap(([parent, pattern]) =>
    (existsSync(parent) ? readdirSync(parent) : [])
      .filter((name) => pattern.test(name))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .map((name) => join(parent, name, 'bin')),
  );
  const configured = spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim();
  return [configured, ...installed, ...PATH.split(delimiter)].filter(Boolean).find(hasServer);
}

export async function initCluster(binaries: string, folder: string) {
  writeFileSync(join(folder, 'password'), PASSWORD);
  giveToServer(join(folder, 'password'));
  await runAsServer(join(binaries, 'initdb'), [
    ...['-D', join(folder, 'data'), '-U', SUPERUSER, `--pwfile=${join(folder, 'password')}`],
    ...['--auth=scram-sha-256', '--encoding=UTF8', '--locale=C', '--no-sync'],
  ]);
}

export async function startLocalCluster(binaries: string, options: ServerOptions): Promise<Cluster> {
  const folder = scratch();
  const data = join(folder.path, 'data');
  const logFile = join(folder.path, 'log');
  const bin = (name: string) => join(binaries, name);
  const log = () => (existsSync(logFile) ? readFileSync(logFile, 'utf8') : '');
  const control = (...args: string[]) =>
    runAsServer(bin('pg_ctl'), ['-D', data, '-l', logFile, '-w', ...args]).catch((error) => {
      throw new Error(`${error.message}\n${log()}`);
    });
  const configure = (settings: NonNullable<ServerOptions['settings']>) => {
    const lines = Object.entries(settings).map(
      ([name, value]) => `${name} = '${String(value).replaceAll("'", "''")}'\n`,
    );
    appendFileSync(join(data, 'postgresql.conf'), lines.join(''));
  };

  try {
    const template = process.env.TEST_CLUSTER_TEMPLATE;
    if (options.standbyOf) {
      const primary = urlAt(options.standbyOf.port, SUPERUSER, 'postgres');
      await runAsServer(bin('pg_basebackup'), ['-d', primary, '-D', data, '-R', '--checkpoint=fast', '--no-sync']);
    } else if (template) await runAsServer('cp', ['-Rp', template, data]);
    else await initCluster(binaries, folder.path);

    for (const [name, text] of Object.entries(options.files ?? {})) {
      writeFileSync(join(data, name), text, { mode: 0o600 });
      giveToServer(join(data, name));
    }
    configure({
      listen_addresses: '127.0.0.1',
      unix_socket_directories: folder.path,
      fsync: 'off',
      ...options.settings,
    });
    const port = await onFreePort(async (port) => {
      configure({ port });
      await control('start');
      return port;
    });
    return {
      port,
      socketDir: folder.path,
      bin,
      log,
      async restart() {
        await control('restart', '-m', 'fast');
      },
      async stop() {
        if (existsSync(join(data, 'postmaster.pid'))) await control('stop', '-m', 'immediate');
        folder.remove();
      },
    };
  } catch (error) {
    folder.remove();
    throw error;
  }
}
