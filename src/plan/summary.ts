// What a plan tells its reader, beyond its statements.

import { managementOf } from '../catalog/marker.js';
import type { Oid } from '../catalog/snapshot.js';
import { groupBy, unique } from '../collections.js';
import { ident } from '../quote.js';
import { list } from '../words.js';
import type { Context } from './context.js';
import type { RolePlan, TableAccess } from './plan.js';
import type { Read, Selection } from './reads/selection.js';
import { actionFor } from './role/role.js';
import { tiedColumns } from './role/views.js';
import type { RoleDraft } from './role-draft.js';
import type { ReaderOutcome } from './tables.js';

const accessOf = (read: Read, views: ReadonlyMap<Oid, string>): TableAccess => ({
  table: read.relation.label,
  form: read.relation.form,
  columns: read.columns.map(({ name }) => name),
  masks: [...read.masks].map(([column, mask]) => ({ column, mask: typeof mask === 'string' ? mask : mask.text })),
  withheld: read.withheld,
  overridden: read.overridden,
  condition: read.condition?.text,
  view: views.get(read.relation.oid),
  tied: read.condition || read.viaView ? tiedColumns(read) : [],
  at: read.at,
});

/** A filter on `orders` does nothing for the rows of `order_items` that point at them. */
function unfilteredNeighbours({ database }: Context, { role, reads }: Selection): string[] {
  const links = database.foreignKeys.flatMap(({ from, to }) => {
    const [child, parent] = [reads.get(from), reads.get(to)];
    return child && !child.condition && parent?.condition
      ? { child: child.relation.label, parent: parent.relation.label }
      : [];
  });
  return [...groupBy(links, (link) => link.parent)]
    .map(([parent, group]) => {
      const children = list(unique(group.map((link) => link.child)).sort());
      return `${ident(role.name)} reads only some rows of ${parent}, but every row of ${children}, which refer to it.`;
    })
    .sort();
}

function otherRolesNote({ cluster, database, otherManaged }: Context): string[] {
  const names = [...otherManaged].filter((name) => managementOf(cluster.roles.get(name), database.name));
  if (names.length === 0) return [];
  return [
    `Also managed in this database, and left alone: ${list(names.map(ident))}. agentrole destroy --role NAME removes one.`,
  ];
}

export function rolePlanOf({ cluster }: Context, draft: RoleDraft, { views, changes }: ReaderOutcome): RolePlan {
  const { name, marker, skipped, unlisted } = draft;
  const reads = [...draft.reads.values()].map((read) => accessOf(read, views));
  return { name, action: actionFor(cluster.roles.get(name)), state: marker.state, reads, skipped, unlisted, changes };
}

function providerNote({ provider }: Context, roles: readonly RolePlan[]): string | undefined {
  if (roles.some(({ action }) => action === 'create')) return provider.notes.create;
  const narrows = roles
    .flatMap(({ changes }) => changes)
    .some(({ lost, filter, kind }) => lost.length > 0 || (filter && kind === 'changed'));
  return narrows ? provider.notes.narrow : undefined;
}

export function applyNotes(context: Context, drafts: readonly RoleDraft[], roles: readonly RolePlan[]): string[] {
  const unlogged = ({ name, role, marker }: RoleDraft) =>
    role.log && !marker.logging
      ? [
          `The server cannot be made to log ${ident(name)}'s queries: ${ident(context.cluster.user)} may set neither pgaudit.log nor log_statement.`,
        ]
      : [];
  return [
    ...drafts.flatMap((each) => [
      ...each.notes,
      ...each.published,
      ...unfilteredNeighbours(context, each),
      ...unlogged(each),
    ]),
    ...otherRolesNote(context),
    ...[providerNote(context, roles) ?? []].flat(),
  ];
}
