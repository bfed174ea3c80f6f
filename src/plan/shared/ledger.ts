import { isLedger, LEDGER_COMMENT_PREFIX } from '../../access/own-objects.js';
import { defaultPrivileges } from '../../catalog/default-privileges.js';
import type { DefaultObjects, Relation, Securable, Snapshot } from '../../catalog/snapshot.js';
import { groupBy } from '../../collections.js';
import type { LedgerEntry } from '../change.js';

export interface Recorded extends LedgerEntry {
  /** As stored, to name the row by. */
  readonly oid: string;
  /** What it is about, as the catalog has it now; absent once that has been dropped. */
  readonly target?: Securable;
}

export interface Ledger {
  readonly table?: Relation;
  readonly version: number;
  readonly entries: readonly Recorded[];
  /** The ENABLE and FORCE entries of each table. */
  readonly byTable: ReadonlyMap<Securable | undefined, readonly Recorded[]>;
}

const FUTURE: readonly DefaultObjects[] = ['TABLES', 'SEQUENCES', 'SCHEMAS', 'LARGE OBJECTS'];

function finder({ cluster, database }: Snapshot) {
  const { relations, routines, schemas } = database;
  const all = [...relations.values(), ...routines.values(), ...schemas.values(), ...database.objects];
  const byLabel = new Map(
    [...all, ...cluster.databases, ...cluster.objects].map((each) => [`${each.kind} ${each.label}`, each]),
  );

  // Default privileges lose their catalog row when the last grant goes.
  const emptied = (label: string, creator: string) =>
    [null, ...schemas.keys()]
      .flatMap((schema) => FUTURE.map((objects) => defaultPrivileges({ creator, schema, objects }, [])))
      .find((each) => each.label === label && cluster.roles.has(creator));

  // OIDs follow a rename and tell a recreated object from the old one, but mean nothing after a dump and restore.
  return (entry: LedgerEntry, oid: string, restored: boolean): Securable | undefined => {
    if (oid !== '0' && !restored) {
      const object = (entry.kind === 'routine' ? routines : relations).get(oid);
      return object?.kind === entry.kind ? object : undefined;
    }
    const named = byLabel.get(`${entry.kind} ${entry.object}`);
    return named ?? (entry.kind === 'default' ? emptied(entry.object, entry.grantor) : undefined);
  };
}

/** The rows are untrusted. They only ever select objects of the snapshot; none of their text becomes a name in SQL. */
export function readLedger(snapshot: Snapshot): Ledger {
  const table = [...snapshot.database.relations.values()].find(isLedger);
  if (!table) return { version: 0, entries: [], byTable: new Map() };
  const find = finder(snapshot);
  const entries = snapshot.database.ledger.map((row): Recorded => {
    const entry = {
      change: String(row.change) as LedgerEntry['change'],
      kind: String(row.kind),
      object: String(row.object),
      column: String(row.column_name),
      privilege: String(row.privilege),
      grantor: String(row.grantor),
      names: Array.isArray(row.names) ? row.names.map(String) : [],
    };
    const oid = String(row.object_oid);
    const known = ['revoke', 'enable', 'force'].includes(entry.change);
    return { ...entry, oid, target: known ? find(entry, oid, row.ledger_oid !== table.oid) : undefined };
  });
  return {
    table,
    version: Number(table.comment?.slice(LEDGER_COMMENT_PREFIX.length)),
    entries: entries.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1)),
    byTable: groupBy(
      entries.filter((entry) => entry.change !== 'revoke'),
      (entry) => entry.target,
    ),
  };
}

const keyOf = (entry: Recorded) =>
  [entry.change, entry.kind, entry.object, entry.column, entry.privilege, entry.oid].join('\0');

export const withoutTarget = ({ target: _, ...entry }: Recorded): LedgerEntry & { oid: string } => entry;
