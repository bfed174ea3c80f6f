import { MARKER_PREFIX } from '../../catalog/marker.js';
import { doBlock, ident, literal, printable } from '../../quote.js';
import { transactionsOf } from '../batches.js';
import { isBlocked, type Plan, type Statement } from '../plan.js';

import { type Dialect, PINNED_PATH, transactionBody } from './transaction.js';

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

const DISABLED = '%"state":"disabled"%';

/** A script may run on another server than it was planned on, where all that matters is not to undo a `disable`. */
const PORTABLE: Dialect = {
  render: ifMissing,
  overtaken: ({ expects }) => (expects?.includes(DISABLED.slice(1, -1)) ? 'false' : `comment LIKE '${DISABLED}'`),
};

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
    const statements = ['BEGIN', PINNED_PATH, ...transactionBody(steps, { dialect: PORTABLE }), 'COMMIT'];
    lines.push('', `${statements.join(';\n')};`);
  }
  return `${lines.join('\n')}\n`;
}
