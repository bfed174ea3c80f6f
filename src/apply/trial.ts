// Logs in as the role and tries things. EXPLAIN makes Postgres check a write's privileges without carrying it out, so
// even an attempt that is allowed changes nothing and fires no trigger.

import { isLedger, isOwnView } from '../access/own-objects.js';
import type { Relation, Snapshot } from '../catalog/snapshot.js';
import type { Session } from '../connection/session.js';
import type { RolePlan } from '../plan/plan.js';
import { doBlock, ident, textArray } from '../quote.js';

export interface TrialAttempt {
  readonly table: string;
  readonly sql: string;
  readonly expected: 'allowed' | 'refused';
}

export interface Trial {
  /** How many tables were tried, out of how many. Those with masks, conditions or withheld columns come first. */
  readonly tables: number;
  readonly of: number;
  readonly reads: number;
  readonly writes: number;
  /** Attempts that met a lock or some other error, and so showed nothing. */
  readonly inconclusive: number;
  /** Attempts that went the wrong way. */
  readonly failures: readonly (TrialAttempt & { readonly error?: string })[];
}

const ALLOWED = 'AR000';
/** No privilege; and, for a write, a relation that cannot take one. */
const refusals = (sql: string) => (sql.startsWith('EXPLAIN') ? ['42501', '55000', '0A000', '42809'] : ['42501']);

function attemptsOn(relation: Relation, readable: readonly string[]): TrialAttempt[] {
  const { label: table, columns, form } = relation;
  // ONLY keeps the planner from locking every partition.
  const from = form.endsWith('table') ? `ONLY ${table}` : table;
  const select = (names: readonly string[]) => `SELECT ${names.map(ident).join(', ')} FROM ${from} LIMIT 0`;
  const withheld = columns.map(({ name }) => name).filter((name) => !readable.includes(name));
  const refused = [
    ...(readable.length === 0 ? [select([])] : withheld.slice(0, 20).map((name) => select([name]))),
    `EXPLAIN INSERT INTO ${table} DEFAULT VALUES`,
    ...columns.slice(-1).map(({ name }) => `EXPLAIN UPDATE ${from} SET ${ident(name)} = DEFAULT`),
    `EXPLAIN DELETE FROM ${from}`,
  ];
  const allowed = readable.length === 0 ? [] : [{ table, sql: select(readable), expected: 'allowed' as const }];
  return [...allowed, ...refused.map((sql) => ({ table, sql, expected: 'refused' as const }))];
}

/** `excused` are tables on which the policy has accepted a finding. */
export async function tryRole(
  session: Session,
  { cluster, database }: Snapshot,
  role: RolePlan,
  most: number,
  excused: ReadonlySet<string>,
): Promise<Trial> {
  const access = new Map(role.reads.map((read) => [read.view ?? read.table, read]));
  const kept = new Set([...role.skipped.map(({ table }) => table), ...role.reads.map(({ table }) => table)]);
  const rank = ({ label }: Relation) => {
    const read = access.get(label);
    return read ? (read.view || read.condition || read.withheld.length > 0 ? 0 : 2) : kept.has(label) ? 1 : 3;
  };
  const relations = [...database.relations.values()].filter(
    (each) =>
      each.kind === 'table' &&
      !excused.has(each.label) &&
      (access.has(each.label) ||
        (!each.builtin && each.extension === null && !isLedger(each) && !isOwnView(each, database))),
  );
  const chosen = [0, 1, 2, 3]
    .flatMap((level) => relations.filter((each) => rank(each) === level).slice(0, most))
    .slice(0, most);
  const attempts = chosen.flatMap((relation) => attemptsOn(relation, access.get(relation.label)?.columns ?? []));

  // Each attempt ends in an error, which undoes it and frees its lock at once.
  const loop = doBlock(` DECLARE attempt text; outcomes json[] := '{}'; BEGIN
    FOREACH attempt IN ARRAY ${textArray(attempts.map(({ sql }) => sql))} LOOP
      BEGIN EXECUTE attempt; RAISE SQLSTATE '${ALLOWED}';
      EXCEPTION WHEN OTHERS THEN outcomes := outcomes || json_build_array(SQLSTATE, SQLERRM); END;
    END LOOP;
    PERFORM set_config('agentrole.outcomes', to_json(outcomes)::text, true);
  END `);
  const results = await session.run([
    cluster.standby ? 'BEGIN' : 'BEGIN READ WRITE',
    'SET LOCAL lock_timeout = 20',
    'SET LOCAL statement_timeout = 60000',
    'SET LOCAL jit = off',
    loop,
    `SELECT current_setting('agentrole.outcomes')::json AS outcomes`,
    'ROLLBACK',
  ]);
  const outcomes = results.at(-2)?.[0]?.outcomes as [code: string, message: string][];

  let inconclusive = 0;
  const failures = attempts.flatMap((attempt, index) => {
    const [code = '', error] = outcomes[index] ?? [];
    if (code === ALLOWED) return attempt.expected === 'allowed' ? [] : attempt;
    if (refusals(attempt.sql).includes(code)) return attempt.expected === 'refused' ? [] : { ...attempt, error };
    // A read that the policy lists has to work, unless the table is merely busy or an unfilled materialized view.
    if (attempt.expected === 'allowed' && code !== '55P03' && code !== '55000') return { ...attempt, error };
    inconclusive++;
    return [];
  });
  const writes = attempts.filter(({ sql }) => sql.startsWith('EXPLAIN')).length;
  return {
    tables: chosen.length,
    of: relations.length,
    reads: attempts.length - writes,
    writes,
    inconclusive,
    failures,
  };
}
