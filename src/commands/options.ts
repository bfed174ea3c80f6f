import { setTimeout as sleep } from 'node:timers/promises';
import type { Progress } from '../apply/events.js';
import { Visit } from '../apply/visit.js';
import { prepareReadings } from '../catalog/read.js';
import type { Address, Env } from '../connection/address.js';
import type { Session } from '../connection/session.js';
import { Site } from '../connection/site.js';
import { loadPolicy, type PolicyOptions } from '../policy/load.js';
import type { Policy } from '../policy/policy.js';

export interface DatabaseOptions {
  /** A connection URL, or a session that stays the caller's to close. By default, what the environment names. */
  readonly db?: string | Address | Session;
  /** @internal A login to `db` that is under way already. */
  readonly opening?: Promise<Site>;
  /** Stands in for `process.env`. */
  readonly env?: Env;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

export interface PolicyChoice extends PolicyOptions {
  /** A policy that is loaded already, in place of the other options. */
  readonly policy?: Policy;
}

export const policyOf = async (options: PolicyChoice): Promise<Policy> => options.policy ?? loadPolicy(options);

/** With `role`, no policy is read, so that the kill switch works while the file is broken. */
export const roleNames = async (options: PolicyChoice): Promise<string[]> =>
  options.role !== undefined ? [options.role] : (await policyOf(options)).roles.map((role) => role.name);

/** The roles among which password variables are shared out. */
export const passwordScope = (policy: Policy): number | string[] =>
  (policy.roleCount ?? 0) > policy.roles.length ? (policy.roleCount ?? 0) : policy.roles.map((role) => role.name);

const PARTING_MS = 500;

/** Connects while `loading` is under way, runs `work`, and disconnects. A bad policy is reported before a bad connection. */
export async function visiting<Loaded, Result>(
  options: DatabaseOptions,
  loading: Promise<Loaded> | Loaded,
  work: (visit: Visit, loaded: Loaded) => Promise<Result>,
): Promise<Result> {
  const opening = options.opening ?? Site.open(options.db, options.env);
  const closing = () => opening.then((site) => site.close()).catch(() => {});
  opening.catch(() => {});
  try {
    const loaded = await loading;
    await prepareReadings();
    const site = await opening;
    return await work(new Visit(site, options), loaded).finally(closing);
  } catch (error) {
    // A server logs an error for a client that vanishes in the middle of its login.
    await Promise.race([closing(), sleep(PARTING_MS, undefined, { ref: false })]);
    throw error;
  }
}
