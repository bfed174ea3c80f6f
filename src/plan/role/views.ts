// The views that serve masked tables, in a schema named after the role.

import { fitName, isOwnView, isSealed, viewSchemaOf } from '../../access/own-objects.js';
import { columnGrants, columnsHeld, type Principal } from '../../access/roles.js';
import type { Database, Relation } from '../../catalog/snapshot.js';
import { groupBy, unique } from '../../collections.js';
import { ident, qualified } from '../../quote.js';
import { list } from '../../words.js';
import type { Context } from '../context.js';
import { stripDefaults } from '../new-objects.js';
import type { Blocker, Statement } from '../plan.js';
import { expressionsOf, searchPathFor, sourceOf, stillMeans } from '../reads/expression-names.js';
import type { Read } from '../reads/selection.js';
import { refOf, statement } from '../statement.js';
import { columnsGranted, relationGrants } from './grants.js';
import { viewQuery } from './masks.js';

export const ownViews = ({ database }: Context, role: string): Relation[] =>
  viewSchemaOf(role, database)
    ? [...database.relations.values()].filter((each) => each.schema === role && isOwnView(each, database))
    : [];

export const ownViewsByName = (context: Context, role: string): ReadonlyMap<string | undefined, Relation> =>
  new Map(ownViews(context, role).map((view) => [view.name, view]));

/** Each view takes its table's name, with the schema in front where it would shadow another readable table. */
export function viewNames(reads: readonly Read[]): Map<Read, string> {
  const served = reads.filter((read) => read.viaView);
  const byName = groupBy(served.length > 0 ? reads : [], (read) => read.relation.name);
  return new Map(
    served.map((read) => {
      const { schema, name } = read.relation;
      const alone = byName.get(name)?.length === 1 || schema === 'public';
      return [read, alone ? name : fitName(`${schema}.${name}`)];
    }),
  );
}

export const tiedColumns = (read: Read): string[] => {
  const named = new Set(expressionsOf(read).flatMap((expression) => expression.columns));
  return read.relation.columns
    .filter((each) => named.has(each.name) || (read.viaView && read.columns.includes(each)))
    .map(({ name }) => name);
};

export function dropView(context: Context, role: string, view: Relation): Statement {
  return statement({ kind: 'drop-view', view: view.label }, 'closes', { role, needs: context.authority.toAlter(view) });
}

/** DROP VIEW would fail, and CASCADE would take something of the user's. */
export function dependantViews({ database }: Context, dropped: ReadonlySet<string>): Blocker[] {
  if (dropped.size === 0) return [];
  return [...database.relations.values()].flatMap(({ label, view }) => {
    const ours = unique((view?.reads ?? []).flatMap(({ relation }) => database.relations.get(relation)?.label ?? []));
    const used = dropped.has(label) ? [] : ours.filter((each) => dropped.has(each));
    return used.length === 0
      ? []
      : { message: `${label} is built on ${list(used)}, which has to be dropped. Drop or rewrite it first.` };
  });
}

const viewSource = (database: Database, role: string, read: Read) =>
  sourceOf(database, read.relation, viewQuery(role, read), tiedColumns(read), expressionsOf(read));

/** Whether the view is the one that we made for this read, and means what the policy now says. */
export function servesAsWritten(database: Database, role: string, read: Read, { view, comment }: Relation): boolean {
  if (!view?.barrier || view.invoker || view.extended) return false;
  return (
    view.reads.some(({ relation }) => relation === read.relation.oid) &&
    expressionsOf(read).every((each) => stillMeans(database, read.relation, view, each)) &&
    isSealed(comment, view.hash, viewSource(database, role, read))
  );
}

export interface ServedView {
  readonly label: string;
  readonly statements: Statement[];
  /** Whose rights it runs with. */
  readonly owner: Principal;
  readonly changed: boolean;
}

export function serveView(
  context: Context,
  role: string,
  read: Read,
  name: string,
  existing: Relation | undefined,
): ServedView {
  const { authority, graph } = context;
  const table = read.relation;
  const label = qualified({ schema: role, name });
  const columns = read.columns.map((column) => column.name);

  if (existing && servesAsWritten(context.database, role, read, existing)) {
    const grants = [...existing.acl, ...columnGrants(existing.columns)];
    const grantees = unique(grants.map((grant) => grant.grantee)).filter(
      (each) => each !== role && each !== existing.owner,
    );
    const strip = { kind: 'revoke', object: refOf(existing), privileges: [], grantees } as const;
    const statements =
      grantees.length > 0 ? [statement(strip, 'closes', { role, needs: authority.toAlter(existing) })] : [];
    statements.push(...relationGrants(context, role, existing, columns));
    return { label, statements, owner: graph.principal(existing.owner), changed: false };
  }

  const object = { kind: 'table', label } as const;
  const schema = viewSchemaOf(role, context.database);
  const canRead = columnsHeld(authority.admin, table, 'SELECT').length === table.columns.length;
  const needs =
    (schema && authority.toUse(schema, 'CREATE')) ??
    (canRead ? undefined : (authority.toAlter(table) ?? authority.toUse(table, 'SELECT')));
  const had = existing ? columnsGranted(role, existing) : columnsGranted(role, table);
  const direction = columns.every((column) => had.includes(column)) ? 'neutral' : 'opens';
  const searchPath = expressionsOf(read).length > 0 ? searchPathFor(table) : undefined;
  const statements = [
    ...(existing ? [dropView(context, role, existing)] : []),
    statement({ kind: 'create-view', view: label, query: viewQuery(role, read) }, 'neutral', {
      role,
      needs,
      searchPath,
    }),
    statement({ kind: 'seal', table: label, source: viewSource(context.database, role, read) }, 'neutral', { role }),
    ...stripDefaults(context, object, role),
    statement({ kind: 'grant', object, privileges: ['SELECT'], columns, grantees: [role] }, direction, { role }),
  ];
  return { label, statements, owner: authority.admin, changed: true };
}

/** Creates the role's schema when it first needs one, and drops it when it holds nothing of anyone's. */
export function viewSchema(context: Context, role: string, wanted: boolean) {
  const { database, authority, self } = context;
  const schema = viewSchemaOf(role, database);
  const result = { first: [] as Statement[], last: [] as Statement[], blockers: [] as Blocker[] };
  if (wanted && !schema) {
    if (database.schemas.has(role)) {
      result.blockers.push({
        message: `Masked tables are served from a schema named ${ident(role)}, and one exists that is not ours. Rename it, or the role.`,
      });
      return result;
    }
    const object = { kind: 'schema', label: ident(role) } as const;
    result.first.push(
      statement({ kind: 'create-schema', schema: role }, 'neutral', { role, needs: authority.toUse(self, 'CREATE') }),
      statement({ kind: 'mark-schema', schema: role }, 'neutral', { role }),
      ...stripDefaults(context, object),
    );
    result.last.push(statement({ kind: 'grant', object, privileges: ['USAGE'], grantees: [role] }, 'opens', { role }));
  } else if (schema && !wanted) {
    const foreign =
      [...database.relations.values()].some((each) => each.schema === role && !isOwnView(each, database)) ||
      [...database.routines.values()].some((each) => each.schema === role);
    if (!foreign)
      result.last.push(
        statement({ kind: 'drop-schema', schema: role }, 'neutral', { role, needs: authority.toAlter(schema) }),
      );
  }
  return result;
}
