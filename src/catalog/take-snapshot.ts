import { closure } from '../collections.js';
import type { Row, RunOptions, Session } from '../connection/session.js';
import type { Site } from '../connection/site.js';
import { markerOf } from './marker.js';
import { visitAll, worthVisiting } from './other-databases.js';
import { BEGIN_READING, FLUSH, loadReadings, read } from './read.js';
import type { Cluster, Snapshot } from './snapshot.js';

interface SnapshotOptions extends Pick<RunOptions, 'signal'> {
  /** Statements that open the transaction. They return no rows. */
  readonly begin?: readonly string[];
  /** Statements that follow the reading. */
  readonly end?: readonly string[];
  /** Also find, and read, each database in which a managed role has something. */
  readonly footprints?: boolean;
  /** Work that needs only this database, to do while the others answer. */
  readonly meanwhile?: (partial: Snapshot) => void;
}

export const readCluster = async (session: Session, signal?: AbortSignal): Promise<Cluster> =>
  read(session, (await loadReadings()).clusterReading(session.version), { end: ['COMMIT'], signal });

/** A promise, and the function that fulfils it. */
function awaited<Value>(): [Promise<Value>, (value: Value) => void] {
  let fulfil!: (value: Value) => void;
  return [new Promise((resolve) => (fulfil = resolve)), fulfil];
}

/**
 * One round trip. The server's shared catalogs come back first and say which other databases matter, and those are
 * then read beside this one. With no `roles`, it is about the connected role.
 */
export async function takeSnapshot(
  site: Site,
  roles: readonly string[] | undefined,
  { begin = BEGIN_READING, end = ['COMMIT'], footprints, meanwhile, signal }: SnapshotOptions = {},
): Promise<Snapshot> {
  const { session } = site;
  const { clusterReading, databaseReading } = await loadReadings();
  const [shared, own] = [clusterReading(session.version, footprints), databaseReading()];
  const [firstRow, onRow] = awaited<Row>();
  const results = session.run([...begin, ...shared.statements, FLUSH, ...own.statements, ...end], { signal, onRow });
  const cluster = shared.parse(await Promise.race([firstRow.then((row) => [row]), results.then((all) => all.flat())]));

  const groups = (member: string) =>
    cluster.memberships.filter((link) => link.member === member).map((link) => link.role);
  const concerned = closure(roles ?? [cluster.login], groups);
  const [asked, onAsked] = awaited<void>();
  const visits = visitAll(site, cluster, worthVisiting(cluster, concerned), concerned, onAsked);
  const [database] = await Promise.all([
    results.then((rows) => own.parse(rows.at(-1 - end.length))(cluster)),
    // What follows keeps the thread busy, and would hold up a login that is under way.
    Promise.race([asked, visits]),
  ]);
  meanwhile?.({ cluster, database, others: new Map() });
  const open = await visits;

  // Whether a database that we closed can be opened again depends on every managed role.
  const closed = cluster.databases.filter(
    ({ name, label }) =>
      name !== database.name && database.ledger.some((row) => row.kind === 'database' && row.object === label),
  );
  const managed = [...cluster.roles.values()].filter(markerOf).map((role) => role.name);
  const reopenable = await visitAll(site, cluster, closed, closure([...concerned, ...managed], groups));
  return { cluster, database, others: new Map([...open, ...reopenable]) };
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
