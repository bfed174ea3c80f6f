import { setImmediate } from 'node:timers/promises';
import { closure } from '../collections.js';
import type { RunOptions, Session } from '../connection/session.js';
import type { Site } from '../connection/site.js';
import { AgentroleError } from '../errors.js';
import { PUBLIC } from './acl.js';
import { markerOf } from './marker.js';
import type { Reading } from './pg-catalog.js';

import type { Cluster, Database, Securable, Snapshot } from './snapshot.js';

/** Nothing of a user's can stand in for a catalog or a function, and no setting outlives the transaction. */
export const SESSION_SETTINGS = [
  'SET LOCAL search_path = pg_catalog, pg_temp',
  'SET LOCAL jit = off',
  'SET LOCAL max_parallel_workers_per_gather = 0',
  'SET LOCAL client_min_messages = warning',
  'SET LOCAL statement_timeout = 0',
  'SET LOCAL lock_timeout = 10000',
];

export const BEGIN_READING = ['BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY', ...SESSION_SETTINGS];

const loadReadings = () => import('./readings.js');

/** The query builder is much of the code that a command needs, so it loads and runs between the round trips of the login. */
export async function prepareReadings(): Promise<void> {
  await setImmediate();
  const { databaseReading } = await loadReadings();
  await setImmediate();
  databaseReading();
}

const PARALLEL_VISITS = 8;

export interface Envelope extends RunOptions {
  /** Statements that open the transaction. */
  readonly begin?: readonly string[];
  /** Statements that follow the reading. */
  readonly end?: readonly string[];
  /** Also find, and read, each database in which a managed role has something. */
  readonly footprints?: boolean;
}

export async function read<Result>(
  session: Session,
  reading: Reading<Result>,
  envelope: Envelope = {},
): Promise<Result> {
  const { begin = BEGIN_READING, end = ['COMMIT'] } = envelope;
  const results = await session.run([...begin, ...reading.statements, ...end], envelope);
  return reading.parse(results.at(-1 - end.length));
}

export const readCluster = async (session: Session, envelope?: Envelope): Promise<Cluster> =>
  read(session, (await loadReadings()).clusterReading(session.version, envelope?.footprints), envelope);

/** The other databases that one of the roles could enter, or has something in. */
function worthVisiting(cluster: Cluster, roles: ReadonlySet<string>): Securable[] {
  const open = ({ acl, owner }: Securable) =>
    roles.has(owner) ||
    acl.some(({ grantee, privilege }) => privilege === 'CONNECT' && (grantee === PUBLIC || roles.has(grantee)));
  const touched = ({ name }: Securable) =>
    cluster.footprints.some((each) => each.database === name && roles.has(each.role));
  return cluster.databases.filter((each) => each.name !== cluster.database && (open(each) || touched(each)));
}

async function visitAll(
  site: Site,
  cluster: Cluster,
  databases: readonly { name: string }[],
  roles: ReadonlySet<string>,
) {
  const others = new Map<string, Database | { error: string }>();
  if (databases.length === 0) return others;
  const { databaseReading } = await loadReadings();
  // It is built while the first logins are under way.
  const reading = setImmediate().then(() =>
    databaseReading([...roles].flatMap((name) => cluster.roles.get(name)?.oid ?? [])),
  );
  const queue = databases.values();
  const worker = async () => {
    for (const { name } of queue) {
      try {
        others.set(
          name,
          (await site.visit(name, async (session) => read(session, await reading, { end: [] })))(cluster),
        );
      } catch (error) {
        if (!(error instanceof AgentroleError)) throw error;
        others.set(name, { error: error.message });
      }
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_VISITS }, worker));
  return others;
}

/**
 * Two round trips: the server's shared catalogs, which say which other databases matter, and then this database
 * while those are read beside it. With no `roles`, it is about the connected role.
 */
export async function takeSnapshot(
  site: Site,
  roles: readonly string[] | undefined,
  envelope: Envelope = {},
): Promise<Snapshot> {
  const { session } = site;
  const { databaseReading } = await loadReadings();
  const cluster = await readCluster(session, { ...envelope, end: [] });
  const groups = (member: string) =>
    cluster.memberships.filter((link) => link.member === member).map((link) => link.role);
  const concerned = closure(roles ?? [cluster.login], groups);
  const [database, open] = await Promise.all([
    read(session, databaseReading(), { ...envelope, begin: [] }).then((assemble) => assemble(cluster)),
    visitAll(site, cluster, worthVisiting(cluster, concerned), concerned),
  ]);

  // Whether a database that we closed can be opened again depends on every managed role.
  const closed = cluster.databases.filter(
    ({ name, label }) =>
      name !== database.name && database.ledger.some((row) => row.kind === 'database' && row.object === label),
  );
  const managed = [...cluster.roles.values()].filter(markerOf).map((role) => role.name);
  const others = new Map([
    ...open,
    ...(await visitAll(site, cluster, closed, closure([...concerned, ...managed], groups))),
  ]);
  return { cluster, database, others };
}

/** Runs the statements and, in the same message and transaction, reads what they left. */
export async function snapshotAfter(
  session: Session,
  statements: readonly string[],
  { others, cluster: { footprints } }: Snapshot,
  options: RunOptions,
): Promise<Snapshot> {
  const { clusterReading, databaseReading } = await loadReadings();
  const [shared, own] = [clusterReading(session.version), databaseReading()];
  const results = await session.run([...statements, ...shared.statements, ...own.statements], options);
  const cluster = { ...shared.parse(results.at(-1 - own.statements.length)), footprints };
  return { cluster, database: own.parse(results.at(-1))(cluster), others };
}
