// The files that psql consults without being told to.

import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { AgentroleError } from '../errors.js';
import { printable } from '../quote.js';
import type { Address, Env } from './address.js';
import type { Parameters } from './conninfo.js';
import { isSocket } from './tls-mode.js';

const WINDOWS = process.platform === 'win32';

function userFile(env: Env, unix: string, windows: string): string | undefined {
  const path = WINDOWS ? env.APPDATA && join(env.APPDATA, 'postgresql', windows) : env.HOME && join(env.HOME, unix);
  return path && existsSync(path) ? path : undefined;
}

const lines = (path: string) => readFileSync(path, 'utf8').split(/\r?\n/);

export const defaultTlsFile = (env: Env, name: string): string | undefined =>
  userFile(env, `.postgresql/${name}`, name);

export const defaultHost = (port: number): string =>
  ['/var/run/postgresql', '/tmp'].find((folder) => existsSync(join(folder, `.s.PGSQL.${port}`))) ?? 'localhost';

export function serviceParameters(service: string, env: Env): Parameters {
  const files = [
    env.PGSERVICEFILE ?? userFile(env, '.pg_service.conf', '.pg_service.conf'),
    env.PGSYSCONFDIR && join(env.PGSYSCONFDIR, 'pg_service.conf'),
  ];
  for (const file of files) {
    const all = file && existsSync(file) ? lines(file).map((line) => line.trim()) : [];
    const start = all.indexOf(`[${service}]`);
    if (start < 0) continue;
    const parameters: Parameters = {};
    for (const line of all.slice(start + 1)) {
      if (line.startsWith('[')) break;
      const [, key, value] = /^(\w+)=(.*)$/.exec(line) ?? [];
      if (key) parameters[key] = value;
    }
    return parameters;
  }
  throw new AgentroleError(`No service "${printable(service)}" in ~/.pg_service.conf or PGSERVICEFILE.`);
}

const FIELD = String.raw`((?:[^:\\]|\\.)*)`;
const PGPASS_LINE = new RegExp(`^(?!#)${Array(5).fill(FIELD).join(':')}`);
const unescaped = (field: string) => field.replace(/\\(.)/g, '$1');

export function pgpassPassword(address: Address, passfile: string | undefined, env: Env): string | undefined {
  const file = passfile ?? userFile(env, '.pgpass', 'pgpass.conf');
  const stats = file ? statSync(file, { throwIfNoEntry: false }) : undefined;
  // Like libpq, pass over a file that others can read.
  if (!file || !stats?.isFile() || (!WINDOWS && stats.mode & 0o077)) return undefined;
  const { host, port, database, user } = address;
  for (const line of lines(file)) {
    const [hostField = '', ...fields] = PGPASS_LINE.exec(line)?.slice(1) ?? [];
    const hostMatches = isSocket(host)
      ? ['*', 'localhost', host].includes(unescaped(hostField))
      : hostField === '*' || unescaped(hostField).toLowerCase() === host;
    const restMatches = [String(port), database, user].every(
      (value, i) => fields[i] === '*' || unescaped(fields[i] ?? '') === value,
    );
    if (hostMatches && restMatches) return unescaped(fields[3] ?? '');
  }
  return undefined;
}
