// A plan's transactions as SQL. `apply` sends these statements, and `--format sql` prints them.

import { MARKER_PREFIX } from '../../catalog/marker.js';
import { groupBy } from '../../collections.js';
import { doBlock, ident, literal, printable } from '../../quote.js';
import { transactionsOf } from '../batches.js';
import { isBlocked, type Plan, type Statement, type Step, statementsOf } from '../plan.js';
import { assertion } from './assertion.js';

export const PINNED_PATH = 'SET LOCAL search_path = pg_catalog, pg_temp';

export const searchPathSql = (schemas: readonly string[] | undefined): string =>
  schemas ? `SET LOCAL search_path = pg_catalog, ${schemas.map(ident).join(', ')}, pg_temp` : PINNED_PATH;

/** All of a transaction's table locks are won within this, or it gives up and lets the application through. */
export const LOCK_BUDGET_MS = 400;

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
const NO_SELF_GRANT = `SELECT set_config(name, '', true) FROM pg_settings WHERE name = 'createrole_self_grant'`;

/** The statements of one transaction, between BEGIN and COMMIT. */
export function transactionBody(steps: readonly Step[], render = (statement: Statement) => statement.sql): string[] {
  const body = locking(steps);
  let path = PINNED_PATH;
  for (const statement of statementsOf({ steps })) {
    const wanted = searchPathSql(statement.searchPath);
    if (wanted !== path) body.push(wanted);
    path = wanted;
    if (statement.change.kind === 'create-role') body.push(NO_SELF_GRANT);
    body.push(render(statement));
  }
  return path === PINNED_PATH ? body : [...body, PINNED_PATH];
}

/** A migration may run where the role exists already, but must not take over a role that is someone else's. */
function ifMissing(statement: Statement): string {
  if (statement.change.kind !== 'create-role') return statement.sql;
  const name = literal(statement.change.role);
  const ours = `starts_with(shobj_description(oid, 'pg_authid'), '${MARKER_PREFIX}')`;
  return doBlock(
    `\nBEGIN\n  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = ${name}) THEN\n    ${statement.sql};\n` +
      `  ELSIF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = ${name} AND ${ours}) THEN\n` +
      `    RAISE EXCEPTION 'Role % exists and agentrole did not create it', ${name};\n  END IF;\nEND `,
  );
}

const comment = (text: string) => `-- ${printable(text)}`;

/** The plan as a script for psql or a migration tool. It holds no password. */
export function planScript(plan: Plan): string {
  const lines = [comment(`agentrole ${plan.intent}, planned against database ${ident(plan.target.database)}.`)];
  if (isBlocked(plan)) {
    const reasons = [...plan.blockers, ...plan.findings.filter((finding) => finding.status === 'open')];
    return `${[...lines, comment('Blocked, so there is nothing to run:'), ...reasons.map(({ message }) => comment(`  ${message}`))].join('\n')}\n`;
  }
  if (plan.steps.length === 0) lines.push(comment('No changes.'));
  if (plan.roles.some(({ action }) => action === 'create'))
    lines.push(comment('A new role has no password until agentrole rotate gives it one.'));
  const transactions = transactionsOf(plan).filter((steps) => steps.length > 0);
  if (transactions.length > 1)
    lines.push(
      comment('Stop at the first error (psql -v ON_ERROR_STOP=1): each transaction relies on those before it.'),
    );
  for (const steps of transactions) {
    const statements = ['BEGIN', PINNED_PATH, ...transactionBody(steps, ifMissing), ...assertion(steps), 'COMMIT'];
    lines.push('', ...statements.map((sql) => `${sql};`));
  }
  return `${lines.join('\n')}\n`;
}
