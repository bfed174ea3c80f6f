import { managementOf } from '../catalog/marker.js';
import type { Oid } from '../catalog/snapshot.js';
import { groupBy, unique } from '../collections.js';
import { ident } from '../quote.js';
import { list } from '../words.js';
import type { Context } from './context.js';
import type { TableAccess } from './plan.js';
import type { Read, Selection } from './reads.js';
import { tiedColumns } from './views.js';

export const accessOf = (read: Read, views: ReadonlyMap<Oid, string> | undefined): TableAccess => ({
  table: read.relation.label,
  form: read.relation.form,
  columns: read.columns.map(({ name }) => name),
  masks: [...read.masks].map(([column, mask]) => ({ column, mask: typeof mask === 'string' ? mask : mask.text })),
  withheld: read.withheld,
  overridden: read.overridden,
  condition: read.condition?.text,
  view: views?.get(read.relation.oid),
  tied: read.condition || read.viaView ? tiedColumns(read) : [],
  at: read.at,
});

/** A filter on `orders` does nothing for the rows of `order_items` that point at them. */
export function unfilteredNeighbours({ database }: Context, { role, reads }: Selection): string[] {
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

export function otherRolesNote({ cluster, database, otherManaged }: Context): string[] {
  const names = [...otherManaged].filter((name) => managementOf(cluster.roles.get(name), database.name));
  if (names.length === 0) return [];
  return [
    `Also managed in this database, and left alone: ${list(names.map(ident))}. agentrole destroy --role NAME removes one.`,
  ];
}
