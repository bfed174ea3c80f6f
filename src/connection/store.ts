// One small file per fact, each written whole. No process rewrites what another has added, so there is no lock to
// wait for, or to leave behind in a crash.

import { createHash, randomUUID } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { AgentroleError } from '../errors.js';
import type { Address, Env } from './address.js';
import { causeOf } from './connection-error.js';

const VERSION = 1;

export type Stored<T> = T & { readonly file: string };

export const configDir = (env: Env = process.env): string =>
  resolve(env.AGENTROLE_CONFIG_DIR || envPaths('agentrole', { suffix: '' }).config);

export const storeDir = (): string => join(configDir(), 'connections');

export const digest = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);

/** A role's password is the same in every database of its server, so they share a folder. */
export const roleDir = ({ user, host, port }: Pick<Address, 'user' | 'host' | 'port'>): string =>
  join(storeDir(), `${user.replace(/\W/g, '_').slice(0, 63)}-${digest(host, port, user)}`);

async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}

/** On disk by the time it resolves, and readable by this user alone. */
export async function writeRecord(file: string, record: object): Promise<string> {
  const folder = dirname(file);
  const draft = join(folder, `.${randomUUID()}.tmp`);
  try {
    const created = await mkdir(folder, { recursive: true, mode: 0o700 });
    const handle = await open(draft, 'wx', 0o600);
    try {
      await handle.writeFile(`${JSON.stringify({ version: VERSION, ...record }, null, 2)}\n`);
      await handle.sync();
    } finally {
      await handle.close();
    }
    await rename(draft, file);
    await syncFolder(folder);
    for (let made = folder; created && made.length >= created.length; made = dirname(made))
      await syncFolder(dirname(made));
    return file;
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw new AgentroleError(
      `Cannot write to ${folder} (${causeOf(error).code}). Set AGENTROLE_CONFIG_DIR to a folder that you can write to.`,
    );
  }
}

async function unlessMissing<T>(path: string, reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    const { code } = causeOf(error);
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw new AgentroleError(`Cannot read ${path} (${code}). Check its owner and permissions.`);
  }
}

export const namesIn = async (folder: string): Promise<string[]> =>
  ((await unlessMissing(folder, readdir(folder))) ?? []).sort();

function parseRecord<T>(file: string, text: string, isValid: (record: Partial<T>) => boolean): Stored<T> {
  let version: unknown;
  try {
    const record = JSON.parse(text);
    version = record.version;
    if (version === VERSION && isValid(record)) return { ...record, file };
  } catch {
    // The parser's message would quote the password.
  }
  if (Number(version) > VERSION)
    throw new AgentroleError(`${file} was written by a newer agentrole. Upgrade to use it.`);
  throw new AgentroleError(`${file} is damaged. Delete it, then run "agentrole login" or "agentrole rotate".`);
}

export async function readRecords<T>(
  folder: string,
  kind: string,
  isValid: (record: Partial<T>) => boolean,
): Promise<Stored<T>[]> {
  for (let attempt = 1; ; attempt++) {
    const names = (await namesIn(folder)).filter((name) => name.startsWith(`${kind}-`) && name.endsWith('.json'));
    const records: Stored<T>[] = [];
    for (const file of names.map((name) => join(folder, name))) {
      const text = await unlessMissing(file, readFile(file, 'utf8'));
      if (text !== undefined) records.push(parseRecord(file, text, isValid));
    }
    // A file that has just gone was replaced by one that the listing missed.
    if (records.length === names.length || attempt === 10) return records;
  }
}

export async function removeRecords(records: readonly { readonly file: string }[]): Promise<void> {
  await Promise.all(records.map(({ file }) => rm(file, { force: true })));
}
