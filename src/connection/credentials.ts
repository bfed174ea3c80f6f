import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { AgentroleError } from '../errors.js';
import type { PasswordSource } from '../policy/policy.js';
import { printable } from '../quote.js';
import { type Address, describeAddress, type Env, roleOf, withoutCredentials } from './address.js';
import { removeFromKeychain } from './keychain.js';
import { readSource } from './password.js';
import { confirm, passwordRecords, savedPasswords, stage } from './saved-passwords.js';
import { digest, namesIn, readRecords, removeRecords, roleDir, storeDir, writeRecord } from './store.js';

export { savedPasswords } from './saved-passwords.js';
export { configDir } from './store.js';

export interface SavedConnection {
  /** The name given to it, else `user@host:port/database`. */
  readonly name: string;
  readonly role: string;
  /** Holds no password; see `loginAddresses`. */
  readonly address: Address;
  readonly source?: PasswordSource;
  /** Where a `command` source runs: its arguments may name files, and an agent chooses the folder that `serve` starts in. */
  readonly folder?: string;
  readonly file: string;
}

type Entry = Pick<SavedConnection, 'name' | 'address' | 'source' | 'folder'>;

const entryFile = (address: Address) => join(roleDir(address), `database-${digest(address.database)}.json`);

async function entriesIn(dir: string): Promise<SavedConnection[]> {
  const entries = await readRecords<Entry>(dir, 'database', ({ name, address }) =>
    [name, address?.host, address?.user, address?.database].every((field) => typeof field === 'string'),
  );
  return entries.map(({ name, address, source, folder, file }) => ({
    name,
    role: roleOf(address),
    address,
    source,
    folder,
    file,
  }));
}

const entryAt = async (address: Address) =>
  (await entriesIn(roleDir(address))).find((entry) => entry.address.database === address.database);

async function writeEntry(address: Address, name: string, source?: PasswordSource): Promise<SavedConnection> {
  // The role's own client certificate stays. Only paths are kept, never the key's passphrase.
  const { sslcert, sslkey } = address;
  const entry: Entry = {
    name,
    address: { ...withoutCredentials(address), ...(sslcert && { sslcert, sslkey }) },
    source,
    folder: source && 'command' in source ? process.cwd() : undefined,
  };
  return { ...entry, role: roleOf(address), file: await writeRecord(entryFile(address), entry) };
}

export const isSaved = async (address: Address): Promise<boolean> => (await entryAt(address)) !== undefined;

function passwordOf(address: Address): string {
  if (!address.password) throw new AgentroleError(`There is no password to save for ${describeAddress(address)}.`);
  return address.password;
}

/** Call before COMMIT, so that no crash can lose a password that the server has. Returns the file's path. */
export const stagePassword = async (address: Address): Promise<string> => stage(address, passwordOf(address));

/** Call after COMMIT or a good login. Saves the connection too, if it is new. Returns the file's path. */
export async function confirmPassword(address: Address): Promise<string> {
  const password = passwordOf(address);
  const entry = await entryAt(address);
  // A password that came from the connection's source stays off the disk.
  if (entry?.source && !(await savedPasswords(address)).includes(password)) return entry.file;
  const file = await confirm(address, password);
  if (!entry) await writeEntry(address, describeAddress(address));
  return file;
}

/** A saved connection is used from any folder. */
function anchored(source: PasswordSource): PasswordSource {
  if (!('command' in source)) return source;
  const [program = '', ...args] = source.command;
  return { command: [basename(program) === program ? program : resolve(program), ...args] };
}

/** Saves `source` if given, else the address's password as the current one. A name given earlier is kept. */
export async function saveConnection(
  address: Address,
  { name, source }: { readonly name?: string; readonly source?: PasswordSource } = {},
): Promise<SavedConnection> {
  if (name !== undefined) {
    if (name.trim() === '' || printable(name) !== name)
      throw new AgentroleError('A connection needs a printable name.');
    const holder = (await listConnections()).find((other) => other.name === name && other.file !== entryFile(address));
    if (holder)
      throw new AgentroleError(`"${name}" already names ${describeAddress(holder.address)}. Choose another name.`);
  }
  if (!source && address.password) await confirm(address, address.password);
  const chosen = name ?? (await entryAt(address))?.name ?? describeAddress(address);
  const saved = await writeEntry(address, chosen, source && anchored(source));
  if (source && (await entriesIn(roleDir(address))).every((entry) => entry.source)) {
    const records = await passwordRecords(address);
    await removeRecords(records.filter((record) => record.generation > 0 || record.password === address.password));
  }
  return saved;
}

/** Forgets this database's entry. The passwords go with the role's last entry, or at once when the role is `dropped`. */
export async function forgetConnection(address: Address, { dropped = false } = {}): Promise<void> {
  const entries = await entriesIn(roleDir(address));
  const gone = entries.filter((entry) => dropped || entry.address.database === address.database);
  await removeRecords(gone);
  if (gone.length < entries.length) return;
  await removeRecords(await passwordRecords(address));
  if (!gone.some(({ source }) => source && 'keychain' in source)) return;
  await removeFromKeychain(roleOf(address), address).catch((error: unknown) => {
    // A dropped role's password opens nothing, so a locked keychain may keep it.
    if (!dropped) throw error;
  });
}

export async function listConnections(): Promise<SavedConnection[]> {
  const folders = await namesIn(storeDir());
  const entries = await Promise.all(folders.map((folder) => entriesIn(join(storeDir(), folder))));
  return entries.flat().sort((a, b) => (a.name < b.name ? -1 : 1));
}

function listing(connections: readonly SavedConnection[]): string {
  const lines = connections.map(({ name, address }) => [...new Set([printable(name), describeAddress(address)])]);
  return lines.map((parts) => `\n  ${parts.join('  ')}`).join('');
}

/** The only saved connection, or the one that a name, default name or role picks out. Throws rather than guess. */
export async function findConnection(name?: string): Promise<SavedConnection> {
  const all = await listConnections();
  if (all.length === 0) {
    throw new AgentroleError('No connection is saved. Run "agentrole apply" or "agentrole login" first.');
  }
  const named = all.filter((saved) => saved.name === name || describeAddress(saved.address) === name);
  const matches = named.length > 0 ? named : all.filter((saved) => name === undefined || saved.role === name);
  const [match, another] = matches;
  if (another)
    throw new AgentroleError(`Several saved connections fit. Choose with --connection NAME:${listing(matches)}`);
  if (!match)
    throw new AgentroleError(`No saved connection is called "${printable(name ?? '')}". There are:${listing(all)}`);
  return match;
}

/** Read afresh on each call, so that a running server follows `rotate`. Empty if no password is known. */
export async function loginAddresses(connection: SavedConnection, env: Env = process.env): Promise<Address[]> {
  const { address, role, source, folder } = (await entryAt(connection.address)) ?? connection;
  const cwd = folder && existsSync(folder) ? folder : storeDir();
  const supplied = source && (await readSource(source, role, env, address, cwd));
  const passwords = new Set([...(supplied ? [supplied.password] : []), ...(await savedPasswords(address))]);
  return [...passwords].map((password) => ({ ...address, password }));
}
