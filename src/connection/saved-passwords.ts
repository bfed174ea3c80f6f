import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import type { Address } from './address.js';
import { readRecords, removeRecords, roleDir, type Stored, writeRecord } from './store.js';

type Login = Pick<Address, 'host' | 'port' | 'user'>;

interface PasswordRecord {
  readonly password: string;
  readonly savedAt: number;
  /** Zero while staged. Of the confirmed ones, the highest is current. */
  readonly generation: number;
  /**
   * The files confirmed when this one was staged: all that its COMMIT is sure to have outdated. One confirmed since
   * then may have committed after it, and is kept.
   */
  readonly replaces: readonly string[];
}

/** By then the transaction that staged a password has ended, one way or the other. */
const STAGED_LIFETIME = 24 * 60 * 60 * 1000;

export async function passwordRecords(login: Login): Promise<Stored<PasswordRecord>[]> {
  const records = await readRecords<PasswordRecord>(
    roleDir(login),
    'password',
    ({ password, generation, replaces }) =>
      typeof password === 'string' && typeof generation === 'number' && Array.isArray(replaces),
  );
  return records.sort((a, b) => b.generation - a.generation || b.savedAt - a.savedAt);
}

const confirmedFiles = (records: readonly Stored<PasswordRecord>[]) =>
  records.filter((record) => record.generation > 0).map((record) => basename(record.file));

const add = (login: Login, record: Omit<PasswordRecord, 'savedAt'>) =>
  writeRecord(join(roleDir(login), `password-${randomUUID()}.json`), { ...record, savedAt: Date.now() });

export async function stage(login: Login, password: string): Promise<string> {
  return add(login, { password, generation: 0, replaces: confirmedFiles(await passwordRecords(login)) });
}

export async function unstage(login: Login, password: string): Promise<void> {
  await removeRecords(
    (await passwordRecords(login)).filter((record) => record.generation === 0 && record.password === password),
  );
}

export async function confirm(login: Login, password: string): Promise<string> {
  const records = await passwordRecords(login);
  const same = records.filter((record) => record.password === password);
  const [first] = records;
  if (first?.generation && first.password === password && same.length === 1) return first.file;
  const outdated = same.length > 0 ? same.flatMap((record) => record.replaces) : confirmedFiles(records);
  const file = await add(login, { password, generation: (first?.generation ?? 0) + 1, replaces: [] });
  const abandoned = (record: PasswordRecord) =>
    record.generation === 0 && record.savedAt < Date.now() - STAGED_LIFETIME;
  await removeRecords(
    records.filter((record) => same.includes(record) || outdated.includes(basename(record.file)) || abandoned(record)),
  );
  return file;
}

/** The current one first, then the staged ones, newest first. They serve every database of the role's server. */
export async function savedPasswords(login: Login): Promise<string[]> {
  return [...new Set((await passwordRecords(login)).map((record) => record.password))];
}
