// One transaction of a plan, as SQL. `apply` sends these statements, and `--format sql` prints them.

import { groupBy } from '../../collections.js';
import { doBlock, ident, literal } from '../../quote.js';
import { type Statement, type Step, statementsOf } from '../plan.js';
import { assertion } from './assertion.js';

export const PINNED_PATH = 'SET LOCAL search_path = pg_catalog, pg_temp';

export const searchPathSql = (schemas: readonly string[] | undefined): string =>
  schemas ? `SET LOCAL search_path = pg_catalog, ${schemas.map(ident).join(', ')}, pg_temp` : PINNED_PATH;

/** All of a transaction's table locks of one mode are won within this, or it gives up and lets the application through. */
const LOCK_BUDGET_MS = 400;

/** Frees the locks if the client stalls or vanishes, whether the server is then waiting for it or writing to it. */
const STALL_LIMITS = ['idle_in_transaction_session_timeout', 'tcp_user_timeout'].map(
  (name) => `SET LOCAL ${name} = 1000`,
);

export const locksExclusively = (steps: readonly Step[]): boolean =>
  steps.some((step) => step.lock === 'ACCESS EXCLUSIVE');

/** `lock_timeout` counts each lock anew. One statement that takes them all, under `statement_timeout`, has one budget. */
function locking(steps: readonly Step[]): string[] {
  const byMode = groupBy(
    steps.filter((step) => step.lockable),
    (step) => step.lock,
  );
  // The weak locks first: they make no query wait.
  const locks = (['ACCESS SHARE', 'ACCESS EXCLUSIVE'] as const).flatMap((mode) => {
    const tables = byMode.get(mode)?.map((step) => `ONLY ${step.table}`);
    return tables ? `LOCK TABLE ${[...new Set(tables)].join(', ')} IN ${mode} MODE` : [];
  });
  const timed =
    locks.length === 0
      ? []
      : [`SET LOCAL statement_timeout = ${LOCK_BUDGET_MS}`, ...locks, 'SET LOCAL statement_timeout = 0'];
  return [`SET LOCAL lock_timeout = ${LOCK_BUDGET_MS}`, ...timed, 'SET LOCAL lock_timeout = 100'];
}

/** From 16 on, this setting can make a new role's creator inherit from it, and so come under its row policies. */
const NO_SELF_GRANT = doBlock(
  ` BEGIN PERFORM set_config(name, '', true) FROM pg_settings WHERE name = 'createrole_self_grant'; END `,
);

/** Changes nothing, but holds the role's row until COMMIT, so that nobody else alters the role meanwhile. */
export const holdRole = (role: string): string => `ALTER ROLE ${ident(role)} NOINHERIT`;

export interface Dialect {
  render(statement: Statement): string;
  /** A test of `comment`, the role's own, that is true if the statement must not run. */
  overtaken(statement: Statement): string;
}

const AS_PLANNED: Dialect = {
  render: ({ sql }) => sql,
  overtaken: ({ expects }) => `comment IS DISTINCT FROM ${typeof expects === 'string' ? literal(expects) : 'NULL'}`,
};

function guard(role: string, test: string): string {
  const comment = `SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = ${literal(role)}`;
  const raise = `RAISE lock_not_available USING MESSAGE = ${literal(`${ident(role)} has been disabled or changed since this was planned`)}`;
  return doBlock(
    ` BEGIN ${holdRole(role)}; IF (SELECT ${test} FROM (${comment}) role(comment)) THEN ${raise}; END IF; END `,
  );
}

/** What one transaction runs once it has its locks. */
function workOf(steps: readonly Step[], dialect: Dialect): string[] {
  const work: string[] = [];
  const held = new Set<string>();
  let path = PINNED_PATH;
  for (const statement of statementsOf({ steps })) {
    const { change, role, expects } = statement;
    const wanted = searchPathSql(statement.searchPath);
    if (wanted !== path) work.push(wanted);
    path = wanted;
    if (change.kind === 'create-role') work.push(NO_SELF_GRANT);
    if (role !== undefined && expects !== undefined && !held.has(role)) {
      held.add(role);
      work.push(guard(role, dialect.overtaken(statement)));
    }
    work.push(dialect.render(statement));
  }
  return path === PINNED_PATH ? work : [...work, PINNED_PATH];
}

/**
 * All that lies between BEGIN and COMMIT. Under exclusive locks the work is one statement: psql would spend a round trip
 * on each, and a client that stopped reading their replies would leave the server stuck with the locks.
 */
export function transactionBody(steps: readonly Step[], { asserted = true, dialect = AS_PLANNED } = {}): string[] {
  const work = [...workOf(steps, dialect), ...(asserted ? assertion(steps) : [])];
  if (!locksExclusively(steps)) return [...locking(steps), ...work];
  return [...STALL_LIMITS, ...locking(steps), doBlock(`\nBEGIN\n${work.join(';\n')};\nEND `)];
}
