import { compareText, groupBy } from '../collections.js';
import { ident, qualified, requote } from '../quote.js';
import { aclParser, PUBLIC } from './acl.js';
import { defaultPrivileges } from './default-privileges.js';
import { FIRST_USER_OID } from './pg-catalog.js';
import type { DatabaseRow } from './read-database.js';
import type * as Model from './snapshot.js';
import { parseTree } from './tree.js';

const FORMS: Record<string, Model.RelationForm> = {
  p: 'partitioned table',
  v: 'view',
  m: 'materialized view',
  f: 'foreign table',
  S: 'sequence',
};
const COMMANDS: Record<string, Model.Command> = { r: 'SELECT', a: 'INSERT', w: 'UPDATE', d: 'DELETE' };
const FUTURE_OBJECTS: Record<string, Model.DefaultObjects> = {
  S: 'SEQUENCES',
  f: 'ROUTINES',
  T: 'TYPES',
  n: 'SCHEMAS',
  L: 'LARGE OBJECTS',
};
const NONE: readonly never[] = [];

type Lookups = ReturnType<typeof lookups>;

function lookups(row: DatabaseRow, cluster: Model.Cluster) {
  const roles = new Map([...cluster.roles.values()].map((role) => [role.oid, role.name]));
  return {
    version: cluster.version,
    acl: aclParser(),
    roleName: (oid: Model.Oid) => (oid === '0' ? PUBLIC : (roles.get(oid) ?? oid)),
    schemas: new Map(row.schemas.map((schema) => [schema.oid, schema.name])),
    extensions: new Map(row.extensions.flatMap(({ name, members }) => (members ?? []).map((oid) => [oid, name]))),
  };
}

const byLabel = <T extends Model.Securable>(objects: T[]) =>
  new Map(objects.sort((a, b) => compareText(a.label, b.label)).map((object) => [object.oid, object]));

function columnTypes(row: DatabaseRow, { schemas, extensions }: Lookups) {
  const types = new Map(row.types.map((type) => [type.oid, type]));
  const resolve = (oid: Model.Oid): Pick<Model.Column, 'type' | 'category' | 'extensionSchema'> => {
    const type = types.get(oid);
    if (!type) return { type: 'record', category: 'C', extensionSchema: null };
    if (type.base !== '0') return resolve(type.base);
    const own = extensions.has(oid) ? (schemas.get(type.schema) ?? null) : null;
    const extensionSchema = type.element === '0' ? own : resolve(type.element).extensionSchema;
    return { type: type.name, category: type.category, extensionSchema };
  };
  const resolved = new Map(row.types.map((type) => [Number(type.oid), resolve(type.oid)]));
  return (oid = 0) => resolved.get(oid) ?? resolve(String(oid));
}

function policyOf(row: DatabaseRow['policies'][number], { version, roleName }: Lookups): Model.RowPolicy {
  const [, oid, name, command, permissive, roles, using, check, expressions] = row;
  const { reads, calls } = parseTree(expressions?.tree ?? null, version);
  return {
    oid,
    name,
    command: COMMANDS[command] ?? 'ALL',
    permissive,
    roles: roles.map(roleName),
    using: expressions?.using ? 'expression' : using,
    check: expressions?.check ? 'expression' : check,
    comment: expressions?.comment ?? null,
    hash: expressions?.hash ?? null,
    reads,
    calls,
  };
}

function relationsOf(row: DatabaseRow, names: Lookups): Model.Relation[] {
  const typeOf = columnTypes(row, names);
  const policies = groupBy(row.policies, (policy) => policy[0]);
  const comments = groupBy(row.comments, (comment) => comment.relation);
  const parents = groupBy(row.inheritance, (link) => link.child);
  const generated = groupBy(row.generated, (link) => link.relation);
  const views = new Map(row.views.map((view) => [view.oid, view]));

  return row.relations.flatMap(
    ([oid, schemaOid, name, kind, owner, acl, partition, rowSecurity, forced, usual, parts]) => {
      const schema = names.schemas.get(schemaOid);
      if (schema === undefined) return [];
      const remarks = comments.get(oid);
      const commentOn = (column: number) => remarks?.find((entry) => entry.column === column)?.text ?? null;
      const [numbers, columnNames, types, unusual] = parts;
      const usualAcl = names.acl(usual);
      const columns = (numbers ?? []).map((number, index): Model.Column => {
        const { type, category, extensionSchema } = typeOf(types?.[index]);
        const name = columnNames?.[index] ?? '';
        const own = unusual?.[number];
        const acl = own === undefined ? usualAcl : names.acl(own);
        return { number, name, type, category, extensionSchema, comment: commentOn(number), acl };
      });
      const view = views.get(oid);
      return {
        kind: kind === 'S' ? 'sequence' : 'table',
        form: FORMS[kind] ?? 'table',
        oid,
        schema,
        name,
        label: qualified({ schema, name }),
        owner: names.roleName(owner),
        acl: names.acl(acl),
        columns: columns.sort((a, b) => a.number - b.number),
        comment: commentOn(0),
        extension: names.extensions.get(oid) ?? null,
        builtin: Number(oid) < FIRST_USER_OID,
        partition,
        parents: parents.get(oid)?.map((link) => link.parent) ?? NONE,
        rowSecurity,
        forced,
        policies:
          policies
            .get(oid)
            ?.map((policy) => policyOf(policy, names))
            .sort((a, b) => compareText(a.name, b.name)) ?? NONE,
        generated: generated.get(oid) ?? NONE,
        view: view && { ...view, ...parseTree(view.tree, names.version, oid) },
      };
    },
  );
}

function routinesOf(row: DatabaseRow, names: Lookups): Model.Routine[] {
  return row.routines.flatMap(({ arguments: types, kind, volatility, body, ...routine }) => {
    const schema = names.schemas.get(routine.schema);
    if (schema === undefined) return [];
    return {
      ...routine,
      kind: 'routine',
      form: kind === 'a' ? 'aggregate' : kind === 'p' ? 'procedure' : 'function',
      schema,
      label: `${qualified({ schema, name: routine.name })}(${requote(types)})`,
      owner: names.roleName(routine.owner),
      acl: names.acl(routine.acl),
      immutable: volatility === 'i',
      extension: names.extensions.get(routine.oid) ?? null,
      builtin: Number(routine.oid) < FIRST_USER_OID,
      body: body ? parseTree(body, names.version) : undefined,
    };
  });
}

function objectOf({ kind, oid, name, ...row }: DatabaseRow['objects'][number], names: Lookups): Model.Securable {
  const [schema, owner, acl] = [names.schemas.get(row.schema), names.roleName(row.owner), names.acl(row.acl)];
  if (kind === 'default') {
    return defaultPrivileges(
      { creator: owner, schema: schema ?? null, objects: FUTURE_OBJECTS[name] ?? 'TABLES' },
      acl,
    );
  }
  const label = kind === 'large-object' ? oid : schema ? qualified({ schema, name }) : ident(name);
  return { kind, oid, name, schema, label, owner, acl };
}

/** Turns the rows into the model, in an order that does not depend on how the server stores them. */
export function assembleDatabase(row: DatabaseRow, cluster: Model.Cluster): Model.Database {
  const names = lookups(row, cluster);
  const schemas = row.schemas
    .sort((a, b) => compareText(a.name, b.name))
    .map(({ owner, acl, ...schema }): Model.Schema => {
      return {
        ...schema,
        kind: 'schema',
        label: ident(schema.name),
        owner: names.roleName(owner),
        acl: names.acl(acl),
      };
    });
  return {
    name: row.name,
    hasUserObjects: row.hasUserObjects,
    schemas: new Map(schemas.map((schema) => [schema.name, schema])),
    relations: byLabel(relationsOf(row, names)),
    routines: byLabel(routinesOf(row, names)),
    operators: row.operators.map((operator) => ({ ...operator, schema: names.schemas.get(operator.schema) ?? '' })),
    calls: row.calls,
    objects: row.objects.map((object) => objectOf(object, names)),
    foreignKeys: row.foreignKeys,
    extensions: row.extensions.map((extension) => extension.name),
    allTablePublications: row.publications.map((publication) => publication.name),
    owned: row.owned,
    embeddedSecrets: row.embeddedSecrets.filter(({ object }) => object && !/\bpg_temp(_\d+)?\./.test(object)),
    indexSchemas: row.indexSchemas,
    ledger: row.ledger,
  };
}
