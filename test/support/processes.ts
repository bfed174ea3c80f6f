import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const idOfNobody = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));

/** Postgres and PgBouncer refuse to run as root. */
const account = process.getuid?.() === 0 ? { uid: idOfNobody('-u'), gid: idOfNobody('-g') } : undefined;

export async function run(program: string, args: readonly string[], options = {}) {
  const { stdout } = await promisify(execFile)(program, args, { maxBuffer: 2 ** 28, ...options });
  return stdout;
}

/** Runs a server's program as the account that owns the scratch folders. */
export const runAsServer = (program: string, args: readonly string[]) =>
  run(program, args, { ...account, cwd: tmpdir(), env: { PATH: process.env.PATH, LC_ALL: 'C' } });

export function giveToServer(path: string) {
  if (account) chownSync(path, account.uid, account.gid);
}

// Its input closes when this process ends, however it ends.
const JANITOR = `read _
for file in "$1"/*.pid "$1"/data/*.pid; do [ -f "$file" ] && kill -QUIT "$(head -n 1 "$file")"; done
sleep 1; rm -rf "$1"`;

/** A temporary folder. If this process is killed, the folder still goes, along with the server whose pid file it holds. */
export function scratch() {
  const path = mkdtempSync(join(tmpdir(), 'agentrole-test-'));
  giveToServer(path);
  const janitor = spawn('sh', ['-c', JANITOR, 'sh', path], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  janitor.unref();
  return {
    path,
    remove() {
      janitor.kill();
      rmSync(path, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

/** Another process can take a port between our finding it and using it. */
export async function onFreePort<T>(start: (port: number) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await start(await freePort());
    } catch (error) {
      if (attempt === 5 || !/already (in use|allocated)/i.test(String(error))) throw error;
    }
  }
}
