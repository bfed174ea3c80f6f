import { observe } from '../../access/analyse.js';
import { idOf } from '../../access/finding.js';
import { type Subject, scopeOf } from '../../access/scope.js';
import { PUBLIC } from '../../catalog/acl.js';
import type { Oid } from '../../catalog/snapshot.js';
import { groupBy } from '../../collections.js';
import { ident } from '../../quote.js';
import { list } from '../../words.js';
import type { Acceptances } from '../acceptances.js';
import type { Context } from '../context.js';
import { usualSearchPath } from '../role/settings.js';
import { ownViewsByName, viewNames } from '../role/views.js';
import type { Selection } from './selection.js';

export interface Projection {
  /** The role as the plan will leave it. */
  readonly subject: Subject;
  readonly schemas: ReadonlySet<string>;
  readonly searchPath: readonly string[] | null;
  readonly notes: readonly string[];
}

/** Works out which schemas the role gets, and so what the analysis has to assume. */
export function project(context: Context, { role, reads }: Selection, acceptances: Acceptances): Projection {
  const { cluster, database, authority } = context;
  const all = [...reads.values()];
  const direct = all.filter((read) => !read.viaView);
  const columns = new Map<Oid, ReadonlySet<string>>(
    direct.map((read) => [read.relation.oid, new Set(read.columns.map(({ name }) => name))]),
  );
  const views = ownViewsByName(context, role.name);
  const served = viewNames(all);
  for (const [read, name] of served) {
    const view = views.get(name);
    if (view) columns.set(view.oid, new Set(read.columns.map((column) => column.name)));
  }
  const schemas = new Set([...direct.map((read) => read.relation.schema), ...(served.size > 0 ? [role.name] : [])]);
  const subjectWith = (schemas: ReadonlySet<string>): Subject => ({
    role: role.name,
    allowed: columns,
    planned: { schemas, columns },
  });
  const routesWith = (schemas: ReadonlySet<string>) =>
    observe(scopeOf(cluster, database, subjectWith(schemas)))
      .filter((each) => each.class === 'route')
      .map(idOf);

  // Without its extension's schema, a `citext` column is silently compared as `text`.
  const typed = all
    .filter(({ columns }) => columns.some(({ extensionSchema }) => extensionSchema))
    .flatMap(({ relation, columns, masks }) =>
      columns.flatMap(({ name, extensionSchema }) =>
        extensionSchema && !masks.has(name)
          ? { schema: extensionSchema, column: `${relation.label}.${ident(name)}` }
          : [],
      ),
    );
  const indexed = database.indexSchemas.flatMap(({ relation, schema }) => {
    const read = reads.get(relation);
    return read ? { schema, column: `every column of ${read.relation.label}` } : [];
  });
  const notes: string[] = [];
  const onPath: string[] = [];
  for (const [name, uses] of groupBy([...typed, ...indexed], (use) => use.schema)) {
    const schema = database.schemas.get(name);
    if (!schema || name === 'pg_catalog') continue;
    const open =
      schemas.has(name) || schema.acl.some((grant) => grant.grantee === PUBLIC && grant.privilege === 'USAGE');
    const held = schema.acl.some((grant) => grant.grantee === role.name && grant.privilege === 'USAGE');
    const known = new Set(open ? [] : routesWith(schemas));
    const opened = open
      ? []
      : routesWith(new Set([...schemas, name])).filter((id) => !known.has(id) && !acceptances.find(id));
    const obstacle =
      opened.length > 0
        ? `that would open ${list(opened, 3)}`
        : !open && !held && authority.toGrant(schema, 'USAGE') && `${ident(cluster.user)} cannot grant it`;
    if (obstacle) {
      const affected = list(uses.map((use) => use.column));
      notes.push(
        `${ident(role.name)} gets no USAGE on schema ${schema.label}, as ${obstacle}. Queries on ${affected} may fail, or compare with another type's operators.`,
      );
    } else {
      schemas.add(name);
      onPath.push(name);
    }
  }
  const searchPath = [...new Set([...(served.size > 0 ? [role.name] : []), ...usualSearchPath(context), ...onPath])];
  return {
    subject: subjectWith(schemas),
    schemas,
    searchPath: served.size > 0 || onPath.length > 0 ? searchPath : null,
    notes,
  };
}
