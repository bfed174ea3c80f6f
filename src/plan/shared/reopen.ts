// Giving PUBLIC back what we took from it.

import type { Opening } from '../../access/finding.js';
import { ALL_PRIVILEGES, type Grant, PUBLIC } from '../../catalog/acl.js';
import type { Securable, Snapshot } from '../../catalog/snapshot.js';
import { groupBy } from '../../collections.js';
import { ident } from '../../quote.js';
import { list } from '../../words.js';
import type { Context } from '../context.js';
import type { Statement } from '../plan.js';
import { refOf, statement } from '../statement.js';
import type { Recorded } from './ledger.js';
import { forget } from './ledger-steps.js';
import { aclOf, columnsOf, dependants, openingKey } from './public-grants.js';

export interface Closed extends Opening {
  readonly entry: Recorded;
}

/** PUBLIC's grants as the ledger says they were. */
export function closedGrants({ ledger, cluster }: Context): Closed[] {
  return ledger.entries.flatMap((entry) => {
    const { target: object } = entry;
    const privilege = ALL_PRIVILEGES.find((each) => each === entry.privilege);
    if (entry.change !== 'revoke' || !object || !privilege) return [];
    // A grantor that has lost its grant option, or an old owner, can no longer make the grant.
    const able = object.acl.some((grant) => grant.grantee === entry.grantor && grant.grantable);
    const grantor = able && cluster.roles.has(entry.grantor) ? entry.grantor : object.owner;
    return {
      entry,
      object,
      column: entry.column || undefined,
      grant: { grantee: PUBLIC, grantor, privilege, grantable: false },
    };
  });
}

export const isInPlace = ({ object, column, grant }: Opening): boolean =>
  aclOf(object, column).some(
    (each) => each.grantee === grant.grantee && each.privilege === grant.privilege && each.grantor === grant.grantor,
  );

/** The snapshot as it would be with those grants back, to find out which of them a role still needs closed. */
export function withGrantsBack(snapshot: Snapshot, closed: readonly Closed[]): Snapshot {
  if (closed.length === 0) return snapshot;
  const missing = groupBy(
    closed.filter((each) => !isInPlace(each)),
    (each) => each.object,
  );
  const patch = <T extends Securable>(object: T): T => {
    const grants = missing.get(object);
    if (!grants) return object;
    const on = (column?: string): Grant[] => grants.filter((each) => each.column === column).map((each) => each.grant);
    const columns = columnsOf(object).map((column) => ({ ...column, acl: [...column.acl, ...on(column.name)] }));
    return { ...object, acl: [...object.acl, ...on()], columns };
  };
  const patchAll = <T extends Securable>(objects: ReadonlyMap<string, T>) =>
    new Map([...objects].map(([key, object]) => [key, patch(object)]));
  const { cluster, database } = snapshot;
  const emptied = [...missing.keys()].filter((object) => object.future && !database.objects.includes(object));
  return {
    ...snapshot,
    cluster: { ...cluster, databases: cluster.databases.map(patch), objects: cluster.objects.map(patch) },
    database: {
      ...database,
      schemas: patchAll(database.schemas),
      relations: patchAll(database.relations),
      routines: patchAll(database.routines),
      objects: [...database.objects, ...emptied].map(patch),
    },
  };
}

/**
 * Why a row is not to be acted on. Every role older than the ledger was given what PUBLIC lost; if one lacks it now,
 * either the row is false or someone has taken the privilege away on purpose.
 */
function objection(context: Context, closed: Closed): string | undefined {
  const { cluster, ledger, authority } = context;
  const { object, column, grant } = closed;
  const { needs } = authority.asGrantor(object, grant.grantor);
  if (needs) return `only ${needs.who} can`;
  const older = (name: string) => Number(cluster.roles.get(name)?.oid) < Number(ledger.table?.oid);
  const lacking = isInPlace(closed)
    ? []
    : dependants(
        { ...context, bystanders: context.bystanders.filter((who) => older(who.name)) },
        object,
        grant.privilege,
        column,
      );
  return lacking.length > 0 ? `${list(lacking.map(ident))} would gain it` : undefined;
}

function undo(context: Context, closed: Closed): Statement[] {
  const { object, column, grant, entry } = closed;
  if (column && !columnsOf(object).some(({ name }) => name === column)) return [];
  const { privilege, grantor } = grant;
  const base = { object: refOf(object), privileges: [privilege], as: context.authority.asGrantor(object, grantor).as };
  const change = { ...base, columns: column ? [column] : undefined };
  const same = (grantee: string) => (each: Grant) =>
    each.grantee === grantee && each.privilege === privilege && each.grantor === grantor && !each.grantable;
  const grantees = [...new Set(entry.names)].filter((name) => aclOf(object, column).some(same(name)));
  // Revoking on the table would also clear column grants that those roles had of their own.
  const ownColumns = (column ? [] : grantees).flatMap((grantee) => {
    const recorded = (name: string) =>
      context.ledger.entries.some(
        (each) =>
          each.target === object &&
          each.column === name &&
          each.privilege === privilege &&
          each.names.includes(grantee),
      );
    const columns = columnsOf(object).filter(({ name, acl }) => acl.some(same(grantee)) && !recorded(name));
    return columns.length === 0
      ? []
      : statement({ kind: 'grant', ...base, columns: columns.map(({ name }) => name), grantees: [grantee] });
  });
  return [
    ...(isInPlace(closed) ? [] : [statement({ kind: 'grant', ...change, grantees: [PUBLIC] }, 'opens')]),
    ...(grantees.length === 0 ? [] : [statement({ kind: 'revoke', ...change, grantees })]),
    ...ownColumns,
  ];
}

/** Undoes each closure that no role needs any more, as statements for each object. */
export function reopen(context: Context, closed: readonly Closed[], needed: ReadonlySet<string>) {
  const notes: string[] = [];
  // A column's grant went along with the table's, and comes back with it.
  const isNeeded = (each: Closed) =>
    needed.has(openingKey(each)) || needed.has(openingKey({ ...each, column: undefined }));
  const free = closed.filter((each) => {
    if (isNeeded(each)) return false;
    const reason = objection(context, each);
    if (reason)
      notes.push(
        `PUBLIC's ${each.grant.privilege} on ${each.object.kind} ${each.object.label} stays revoked: ${reason}.`,
      );
    return !reason;
  });
  const objects = [...groupBy(free, (each) => each.object)].map(([object, group]) => ({
    object,
    statements: [
      ...group.flatMap((each) => undo(context, each)),
      ...forget(
        context,
        group.map((each) => each.entry),
      ),
    ],
  }));
  return { objects, notes };
}
