import { ancestorsOf, isTable } from '../access/lineage.js';

import { columnsHeld, rowSecurityApplies } from '../access/roles.js';
import type { Column, Relation } from '../catalog/snapshot.js';
import { groupBy } from '../collections.js';
import type { Session } from '../connection/session.js';
import type { Context } from '../plan/context.js';
import type { Held } from './draft.js';
import { SHAPES, sampleStatements } from './sample-sql.js';

export interface Sample {
  readonly found: Held;
  /** How many tables were tested in full. */
  readonly tested: number;
  readonly untested: readonly { readonly table: string; readonly reason: string }[];
}

const NO_PRIVILEGE = 'no privilege to read it';
const FAILURES: Readonly<Record<string, string>> = { '42501': NO_PRIVILEGE, '55P03': 'locked', '': 'out of time' };

const sampled = ({ category, type }: Column) =>
  category === 'S' || /^bytea$|^_?(jsonb?|xml|hstore)$|^_(text|varchar|bpchar|citext)$/.test(type);

/** Tests values for the shapes of credentials, in one round trip. Only column numbers and SQLSTATEs come back. */
export async function sampleTables(
  session: Session,
  { database, authority: { admin } }: Context,
  tables: readonly Relation[],
  options: { readonly signal?: AbortSignal; readonly budget?: number } = {},
): Promise<Sample> {
  // A query on a parent would lock all of its partitions at once.
  const partitions = groupBy(
    [...database.relations.values()].filter((each) => each.partition && each.form !== 'partitioned table'),
    (each) => ancestorsOf(each, database).at(-1),
  );
  const wanted = tables.filter((table) => isTable(table) && table.columns.some(sampled));
  const untested = new Map<Relation, string>();
  const targets = wanted
    .toSorted((a, b) => Number(partitions.has(a)) - Number(partitions.has(b)))
    .flatMap((root) =>
      (root.form === 'table' ? [root] : (partitions.get(root) ?? [])).flatMap((table) => {
        const columns = columnsHeld(admin, table, 'SELECT').filter(sampled);
        const obstacle = !isTable(table) ? 'a foreign partition' : rowSecurityApplies(admin, table) && 'row security';
        if (obstacle) untested.set(root, obstacle);
        else if (columns.length < table.columns.filter(sampled).length) untested.set(root, NO_PRIVILEGE);
        return obstacle || columns.length === 0 ? [] : { root, table, columns };
      }),
    );

  let answers: string[] = [];
  if (targets.length > 0) {
    try {
      const results = await session.run(sampleStatements(targets, options.budget), options);
      answers = JSON.parse(String(results.at(-2)?.[0]?.answers));
    } catch (error) {
      await session.run(['ROLLBACK']).catch(() => {});
      throw error;
    }
  }

  const found = new Map<Relation, Map<string, string>>();
  for (const [index, { root, columns }] of targets.entries()) {
    const answer = answers[index] ?? '!';
    if (answer.startsWith('!')) untested.set(root, FAILURES[answer.slice(1)] ?? `error ${answer.slice(1)}`);
    for (const [, number, shape] of answer.matchAll(/(\d+):(\d+)/g)) {
      const [column, reason] = [columns[Number(number) - 1], SHAPES[Number(shape)]?.reason];
      if (column && reason) found.set(root, (found.get(root) ?? new Map()).set(column.name, reason));
    }
  }
  return {
    found,
    tested: wanted.length - untested.size,
    untested: [...untested].map(([{ label }, reason]) => ({ table: label, reason })),
  };
}
