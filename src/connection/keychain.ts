import { AgentroleError } from '../errors.js';
import { printable } from '../quote.js';
import { type Address, roleAddress } from './address.js';
import { causeOf } from './connection-error.js';

interface Entry {
  getPassword(): Promise<string | null | undefined>;
  setPassword(password: string): Promise<void>;
  deletePassword(): Promise<unknown>;
}

async function withEntry<T>(role: string, server: Address, use: (entry: Entry) => Promise<T>): Promise<T> {
  const { user, host, port } = roleAddress(server, role, '');
  try {
    const { AsyncEntry } = await import('@napi-rs/keyring');
    // Linux's other store, the kernel keyring, forgets everything at a reboot.
    return await use(new AsyncEntry('agentrole', `${user}@${host}:${port}`, { linux: { store: 'secret-service' } }));
  } catch (error) {
    throw new AgentroleError(
      `Cannot use the system keychain for ${printable(role)}: ${printable(causeOf(error).message)}. ` +
        'Unlock it, or take the password from { env: NAME } or { command: [...] }.',
    );
  }
}

/** In each of these, `server` is the admin's address or the role's. */
export const readFromKeychain = async (role: string, server: Address): Promise<string | undefined> =>
  (await withEntry(role, server, (entry) => entry.getPassword())) ?? undefined;

export const storeInKeychain = (role: string, password: string, server: Address): Promise<void> =>
  withEntry(role, server, (entry) => entry.setPassword(password));

export async function removeFromKeychain(role: string, server: Address): Promise<void> {
  await withEntry(role, server, (entry) => entry.deletePassword());
}
