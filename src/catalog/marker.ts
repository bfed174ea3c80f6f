import { AgentroleError } from '../errors.js';
import { ident } from '../quote.js';
import type { Role } from './snapshot.js';

export const MARKER_PREFIX = 'agentrole:';
const VERSION = 1;

export type RoleState = 'provisioning' | 'active' | 'disabled';

/** What a policy decided for one database, kept for the commands that have no policy at hand. */
export interface Management {
  readonly name: string;
  readonly accept: readonly string[];
  readonly harden: boolean;
  /** The policy does not withhold secrets. */
  readonly secretsAllowed?: true;
  /** The policy came from a file, so an apply that finds none is in the wrong folder. */
  readonly file?: true;
}

/** The comment that marks a role as ours. A role cannot change its own comment. */
export interface Marker {
  readonly state: RoleState;
  readonly databases: readonly Management[];
  /** Milliseconds. The role can change its setting of that name, so `serve` takes its deadline from here. */
  readonly statementTimeout?: number;
  /** The logging setting that we put on the role, so that we never reset one that a DBA put there. */
  readonly logging?: string;
}

export function markerOf(role: Role | undefined): Marker | undefined {
  const [, version, json = ''] = /^agentrole:(\d+) (.*)$/s.exec(role?.comment ?? '') ?? [];
  if (!role || !version) return undefined;
  if (Number(version) > VERSION) {
    throw new AgentroleError(`Role ${ident(role.name)} is managed by a newer agentrole. Upgrade agentrole.`);
  }
  try {
    const { state, databases, statementTimeout, logging } = JSON.parse(json) as Marker;
    if (!['provisioning', 'active', 'disabled'].includes(state)) return undefined;
    const managed = databases.map(({ name, accept, harden, secretsAllowed, file }) => ({
      name,
      accept: [...accept],
      harden,
      secretsAllowed,
      file,
    }));
    return { state, databases: managed, statementTimeout, logging };
  } catch {
    // An edited comment no longer marks the role as ours; `--adopt` writes a new one.
    return undefined;
  }
}

export const formatMarker = ({ state, databases, statementTimeout, logging }: Marker): string =>
  `${MARKER_PREFIX}${VERSION} ${JSON.stringify({ state, databases, statementTimeout, logging })}`;

export const managementOf = (role: Role | undefined, database: string): Management | undefined =>
  markerOf(role)?.databases.find((entry) => entry.name === database);
