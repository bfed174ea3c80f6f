import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onFreePort, runAsServer, scratch } from './processes.js';
import { PASSWORD, SUPERUSER, urlAt } from './sql.js';

function findPgBouncer() {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/usr/local/sbin'];
  const path = folders.map((folder) => join(folder, 'pgbouncer')).find(existsSync);
  if (!path) throw new Error('This test needs PgBouncer: apt install pgbouncer, or brew install pgbouncer.');
  return path;
}

/** PgBouncer in transaction mode. Start it after the fixture is built, since it keeps connections; the caller stops it. */
export async function startPgBouncer(
  server: { readonly port: number },
  options: {
    /** Lines for pgbouncer.ini. */
    readonly settings?: Readonly<Record<string, string | number>>;
    readonly tls?: { readonly cert: string; readonly key: string };
    /** Passwords that it holds itself, and so does not look up. */
    readonly users?: Readonly<Record<string, string>>;
  } = {},
) {
  const program = findPgBouncer();
  const folder = scratch();
  const file = (name: string) => join(folder.path, name);
  const log = () => (existsSync(file('log')) ? readFileSync(file('log'), 'utf8') : '');
  const pid = () => Number(readFileSync(file('pgbouncer.pid'), 'utf8'));
  const writeUsers = (users = {}) => {
    const lines = Object.entries({ [SUPERUSER]: PASSWORD, ...users }).map(
      ([name, secret]) => `"${name}" "${secret}"\n`,
    );
    writeFileSync(file('users'), lines.join(''));
  };
  writeUsers(options.users);

  const port = await onFreePort(async (port) => {
    const settings = {
      listen_addr: '127.0.0.1',
      listen_port: port,
      unix_socket_dir: '',
      pool_mode: 'transaction',
      auth_type: 'scram-sha-256',
      auth_file: file('users'),
      auth_user: SUPERUSER,
      auth_query: 'SELECT usename, passwd FROM pg_shadow WHERE usename = $1 AND (valuntil IS NULL OR valuntil > now())',
      logfile: file('log'),
      pidfile: file('pgbouncer.pid'),
      ...(options.tls && {
        client_tls_sslmode: 'require',
        client_tls_cert_file: options.tls.cert,
        client_tls_key_file: options.tls.key,
      }),
      ...options.settings,
    };
    const lines = Object.entries(settings).map(([name, value]) => `${name} = ${value}\n`);
    writeFileSync(file('ini'), `[databases]\n* = host=127.0.0.1 port=${server.port}\n[pgbouncer]\n${lines.join('')}`);
    const earlier = log().length;
    await runAsServer(program, ['-d', '-q', file('ini')]);
    for (let news = ''; !news.includes('process up'); news = log().slice(earlier)) {
      if (news.includes('FATAL')) throw new Error(`PgBouncer did not start:\n${news}`);
      await sleep(10);
    }
    return port;
  });

  return {
    port,
    url: (user: string, database: string, password?: string) => urlAt(port, user, database, password),
    log,
    setUsers(users: Readonly<Record<string, string>>) {
      writeUsers(users);
      process.kill(pid(), 'SIGHUP');
    },
    async stop() {
      process.kill(pid(), 'SIGKILL');
      folder.remove();
    },
  };
}
