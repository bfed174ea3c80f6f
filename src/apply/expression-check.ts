import type { Snapshot } from '../catalog/snapshot.js';
import { QueryError, type Session } from '../connection/session.js';
import { type Plan, statementsOf } from '../plan/plan.js';
import { wrap } from '../plan/sql/render.js';
import { PINNED_PATH, searchPathSql } from '../plan/sql/transaction.js';
import type { Policy } from '../policy/policy.js';
import { PolicyError } from '../policy/policy-error.js';

const expressionsIn = (policy: Policy) =>
  policy.roles
    .flatMap((role) => role.read.flatMap((rule) => [rule.rows, ...rule.masks.map(({ mask }) => mask)]))
    .filter((each) => typeof each === 'object');

/** No privilege, or a table locked by DDL: neither says anything about the expression. */
const INCONCLUSIVE = ['42501', '55P03'];

/**
 * Has the server analyse each condition and mask that the plan would store, without running it, so that a misspelt
 * column is reported with its line and before anything changes. One round trip, in the caller's transaction.
 */
export async function checkExpressions(
  session: Session,
  policy: Policy,
  plan: Plan,
  snapshot: Snapshot,
  end: readonly string[] = [],
) {
  const expressions = expressionsIn(policy);
  const escaped =
    snapshot.cluster.settings.standard_conforming_strings === 'off' &&
    expressions.find(({ text }) => text.includes('\\'));
  if (escaped) {
    throw new PolicyError([
      {
        message: 'This server has standard_conforming_strings off, which makes a backslash ambiguous. Use chr(92).',
        at: escaped.at,
      },
    ]);
  }

  const checks = statementsOf(plan).flatMap(({ change, searchPath, needs }) => {
    if (!searchPath || needs) return [];
    if (change.kind === 'create-view') return { searchPath, table: change.view, query: change.query };
    if (change.kind !== 'create-policy' || change.job !== 'rows' || !change.condition) return [];
    return {
      searchPath,
      table: change.table,
      query: `SELECT FROM ONLY ${change.table} WHERE ${wrap(change.condition)}`,
    };
  });
  // Postgres analyses an unused WITH query, and neither plans nor runs it.
  // Rolling back to the savepoint frees each table's lock, of which there could be thousands.
  const parts = checks.map(({ searchPath, query }) => [
    searchPathSql(searchPath),
    `WITH unused AS (${query}) SELECT`,
    'ROLLBACK TO checking',
  ]);
  const statements =
    checks.length === 0 ? end : ['SAVEPOINT checking', ...parts.flat(), 'RELEASE checking', PINNED_PATH, ...end];
  try {
    if (statements.length > 0) await session.run(statements);
  } catch (error) {
    const check = error instanceof QueryError && checks[Math.floor((error.completed - 1) / 3)];
    if (!check || error.code === '08006') throw error;
    await session.run(['ROLLBACK TO checking', 'RELEASE checking', ...end]);
    if (INCONCLUSIVE.includes(error.code)) return;
    const candidates = expressions.filter(({ text }) => check.query.includes(wrap(text)));
    const culprit =
      candidates.find(({ columns }) => columns.some((name) => error.message.includes(`"${name}"`))) ?? candidates[0];
    throw new PolicyError([
      {
        message: `The SQL for ${check.table} is not valid: ${error.message}.${error.hint ? ` ${error.hint}` : ''}`,
        at: culprit?.at,
      },
    ]);
  }
}

export const hasExpressions = (policy: Policy): boolean => expressionsIn(policy).length > 0;
