import type { Relation, Snapshot } from '../catalog/snapshot.js';
import { mayHoldText } from './free-text.js';
import { anyRowPasses, columnsHeld, holds, RoleGraph } from './roles.js';

export interface OutsiderText {
  readonly columns: readonly string[];
  readonly writers: readonly string[];
}

/** The text columns that these roles can write to directly, which is where injected instructions come in. */
export function outsiderText(
  { cluster, database }: Pick<Snapshot, 'cluster' | 'database'>,
  roles: readonly string[],
): Map<Relation, OutsiderText> {
  const graph = new RoleGraph(cluster, database.name);
  const outsiders = roles.filter((name) => cluster.roles.has(name)).map(graph.principal);
  const found = new Map<Relation, OutsiderText>();
  for (const relation of outsiders.length === 0 ? [] : database.relations.values()) {
    const schema = database.schemas.get(relation.schema);
    if (!schema || relation.kind !== 'table' || relation.form === 'materialized view' || relation.extension) continue;
    const writable = outsiders
      .filter((who) => holds(who, schema, 'USAGE'))
      .map((who) => ({
        name: who.name,
        columns: (['INSERT', 'UPDATE'] as const)
          .flatMap((privilege) => (anyRowPasses(who, relation, privilege) ? columnsHeld(who, relation, privilege) : []))
          .filter(mayHoldText),
      }))
      .filter(({ columns }) => columns.length > 0);
    const columns = relation.columns.filter((column) => writable.some((each) => each.columns.includes(column)));
    if (columns.length > 0)
      found.set(relation, { columns: columns.map(({ name }) => name), writers: writable.map(({ name }) => name) });
  }
  return found;
}
