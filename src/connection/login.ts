import { setTimeout as sleep } from 'node:timers/promises';
import { providerAt } from '../providers/detect.js';
import type { Address } from './address.js';
import { type ConnectOptions, connect } from './connect.js';
import { ConnectionError } from './connection-error.js';
import type { Session } from './session.js';

export interface LoginOptions extends ConnectOptions {
  /** The first candidate's password has only just been set. */
  readonly fresh?: boolean;
  /** Milliseconds between tries of a fresh password. */
  readonly retryDelay?: number;
}

// Few and slow: Supavisor shuts a client out for two minutes after ten failed logins.
const RETRIES = 3;
const RETRY_DELAY = 5000;

/** Postgres itself refuses a password with 28P01, so any other code is a pooler's. */
const mayBeCached = (address: Address, refusal: ConnectionError) =>
  refusal.code !== '28P01' || providerAt(address).cachesPasswords(address);

/** Opens a connection with the first candidate whose password is accepted. Any other failure ends the search. */
export async function firstAccepted<T>(
  candidates: readonly Address[],
  open: (address: Address) => Promise<T>,
  { fresh = false, retryDelay = RETRY_DELAY }: LoginOptions = {},
): Promise<{ connection: T; address: Address }> {
  let refusal: ConnectionError | undefined;
  for (const [index, address] of candidates.entries()) {
    for (let retries = RETRIES; ; retries--) {
      try {
        return { connection: await open(address), address };
      } catch (error) {
        if (!(error instanceof ConnectionError && error.wrongPassword)) throw error;
        refusal = error;
        if (!fresh || index > 0 || !mayBeCached(address, error)) break;
        // The older candidates are not tried: a stale cache would accept one, and it would look current.
        if (retries === 0) throw error;
        await sleep(retryDelay);
      }
    }
  }
  throw (
    refusal ??
    new ConnectionError(
      'The role\'s password is not known here. Run "agentrole login" to save it, or "agentrole rotate" to set a new one.',
      'NO_PASSWORD',
    )
  );
}

export async function loginAs(
  candidates: readonly Address[],
  options: LoginOptions = {},
): Promise<{ session: Session; address: Address }> {
  const { connection, address } = await firstAccepted(candidates, (candidate) => connect(candidate, options), options);
  return { session: connection, address };
}
