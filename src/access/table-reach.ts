import type { Privilege } from '../catalog/acl.js';
import type { Relation, RelationForm } from '../catalog/snapshot.js';
import { unique } from '../collections.js';
import { conditionOf, isLedger, isOwnView } from './own-objects.js';
import type { Reach } from './reach.js';
import { anyRowPasses } from './roles.js';
import { secretsReached } from './rules/secret-read.js';
import { writePrivileges } from './rules/table-write.js';
import { reachOf, type Scope } from './scope.js';

/** What a role can do with one relation as things stand, by any route that leaves its own privileges in force. */
export interface TableReach {
  readonly table: string;
  readonly form: RelationForm;
  /** The extension that it belongs to. */
  readonly extension?: string;
  readonly readable: readonly string[];
  readonly unreadable: readonly string[];
  /** `some` where a row policy decides; `none` where row security lets no row through. */
  readonly rows: 'all' | 'some' | 'none';
  readonly writes: readonly Privilege[];
  /** Credential columns that reading it shows or draws on, qualified. */
  readonly secrets: readonly string[];
  /** It is a view that agentrole made. */
  readonly served: boolean;
}

function rowsFor(reach: Reach, relation: Relation): TableReach['rows'] {
  const { who } = reach;
  if (!anyRowPasses(who, relation, 'SELECT')) return 'none';
  const limited = reach.livePolicies(who, relation).some((policy) => policy.using !== true && policy.using !== null);
  return limited || (relation.rowSecurity && conditionOf(who.name, relation)) ? 'some' : 'all';
}

/** Every table and view of the user's, and those of the system's or an extension's that the role has some hold on. */
export function tableReach(scope: Scope): TableReach[] {
  const { database, principals } = scope;
  const reaches = [...scope.reaches, ...principals.filter((who) => who.superuser).map((who) => reachOf(who, scope))];
  return [...database.relations.values()].flatMap((relation) => {
    if (relation.kind !== 'table' || isLedger(relation)) return [];
    const arriving = reaches.filter((reach) => reach.relations.has(relation));
    const reading = arriving.filter((reach) => reach.readable(relation).length > 0);
    const readable = new Set(reading.flatMap((reach) => reach.readable(relation)));
    const writes = unique(arriving.flatMap((reach) => writePrivileges(scope, reach, relation)));
    const secrets = unique(reading.flatMap((reach) => secretsReached(database, reach, relation)));
    const served = isOwnView(relation, database);
    const held = readable.size > 0 || writes.length > 0;
    if (
      relation.builtin ? secrets.length === 0 : !held && (served || relation.partition || relation.extension !== null)
    )
      return [];
    const rows = reading.map((reach) => rowsFor(reach, relation));
    return {
      table: relation.label,
      form: relation.form,
      extension: relation.extension ?? undefined,
      readable: relation.columns.filter((column) => readable.has(column)).map(({ name }) => name),
      unreadable: relation.columns.filter((column) => !readable.has(column)).map(({ name }) => name),
      rows: (['all', 'some'] as const).find((each) => rows.includes(each)) ?? 'none',
      writes,
      secrets,
      served,
    };
  });
}
