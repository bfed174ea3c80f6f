import * as z from 'zod/mini';
import { columnProblem, nameProblem, roleNameProblem } from './names.js';
import { described, fields, flag, keyword, oneOrMany, setting, text, whole, yes } from './schema-parts.js';
import { instant, MAX_INT, milliseconds } from './values.js';

export const isAll = (rows: string): boolean => rows.trim().toLowerCase() === 'all';

const ROWS = 'write all, or a SQL condition such as "region = \'EU\'".';
const COLUMNS = 'list at least one column, as in [id, name], or remove the key to read every column but the withheld.';
const MASK = 'expected redact, email, last4 or { sql: EXPRESSION }.';
const TABLE = 'expected nothing after the table name, or settings such as { columns: [id, name], rows: all }.';
const READ = 'expected a name such as public.orders, a list of names, or a map of names to their settings.';
const HIDE = 'expected a name such as public.users.phone, or { optional: NAME }.';
const TIMEOUT = 'expected a length of time with its unit, such as 500ms, 30s or 2min.';
const EXPIRES = 'expected a date, year first, such as 2030-06-30 or 2030-06-30T18:00:00Z.';
const WITHHOLD = 'expected secrets or personal; [] withholds nothing.';
const ROLES = 'name at least one role, as in roles: { agent_reader: { read: [public.*] } }';
export const PASSWORD =
  'a password must not be written in the policy. Use one of { env: VARIABLE }, { command: [PROGRAM, ARGUMENT] } or { keychain: true }.';

const size = (test: (keys: number) => boolean, message: string) =>
  z.refine<object>((value) => test(Object.keys(value).length), message);

/** The file's shape. SQL is judged by the caller, which loads a parser only for a file that has some. */
export function policySchema(sqlProblem: (sql: string) => string | undefined) {
  const column = text('expected a column name.', columnProblem);
  const mask = z.union(
    [
      keyword(['redact', 'email', 'last4'], MASK),
      fields({ sql: text('expected a SQL expression.', sqlProblem) }, MASK),
    ],
    MASK,
  );
  const table = fields(
    {
      columns: described(
        'The only columns to read. Naming one overrides withhold.',
        z.optional(z.union([z.array(column).check(z.minLength(1, COLUMNS)), text(COLUMNS, columnProblem)], COLUMNS)),
      ),
      rows: described(
        'all, or one SQL condition. A table with row security needs it.',
        z.optional(text(ROWS, (rows) => !isAll(rows) && sqlProblem(rows))),
      ),
      mask: setting(
        'Columns to show in masked form.',
        z.record(column, mask, 'expected a map, as in { email: email }.'),
      ),
      view: setting('Serve the table through a view instead of row security.', flag),
    },
    TABLE,
  );
  const readName = text(READ, (name) => nameProblem(name, 'read'));
  const tables = z.record(readName, z.nullable(table));
  const oneTable = tables.check(
    size((keys) => keys === 1, 'give each table its own dash, and indent its settings past its name.'),
  );
  const hideName = text(HIDE, (name) => nameProblem(name, 'hide'));

  const limits = fields(
    {
      connections: setting('Default 10.', whole(1, MAX_INT, 'expected a whole number, 1 or more.')),
      statementTimeout: setting(
        'Default 30s. The agent can undo it.',
        text(TIMEOUT, (t) => !milliseconds(t) && TIMEOUT),
      ),
      expires: setting(
        'When the password stops working, in UTC.',
        text(EXPIRES, (t) => !instant(t) && EXPIRES),
      ),
    },
    'expected a map, as in { connections: 10, statementTimeout: 30s }.',
  );
  const password = z.union([
    fields({ env: z.string().check(z.regex(/^[A-Za-z_]\w*$/)) }, PASSWORD),
    fields({ command: z.array(z.string()).check(z.minLength(1)) }, PASSWORD),
    fields({ keychain: yes }, PASSWORD),
  ]);
  const switches = {
    log: setting("Have the database log the role's queries, by pgaudit or log_statement.", flag),
    harden: setting('Also close the residual abilities that the admin can close.', flag),
  };
  const role = fields(
    {
      read: setting(
        'Tables and views to read: schema.table, where * matches within one part.',
        z.union([tables, z.array(z.nullable(z.union([readName, oneTable], READ))), readName], READ),
      ),
      hide: setting(
        'Tables (schema.table) and columns (schema.table.column) to keep back. Wins over read.',
        oneOrMany(z.union([hideName, fields({ optional: hideName }, HIDE)], HIDE), HIDE),
      ),
      withhold: setting(
        'Kinds of column to detect and keep back. Default [secrets].',
        oneOrMany(keyword(['secrets', 'personal'], WITHHOLD), WITHHOLD),
      ),
      limits: setting('Limits on the login.', limits),
      password: setting('Where the password comes from. Never the password itself.', password),
      ...switches,
    },
    'expected the settings of a role, such as read: [public.*]',
  );
  const acceptance = fields(
    { finding: text('give the id that plan or check printed.'), reason: text('say why this finding is acceptable.') },
    'expected { finding: ID, reason: TEXT }.',
  );
  return fields(
    {
      version: setting('The format of this file.', whole(1, 1, 'this agentrole reads version 1 only.')),
      rls: setting('Where to force row security. Default auto.', keyword(['auto', 'all'], 'expected auto or all.')),
      roles: described(
        'Each login to manage, by name.',
        z.record(text(ROLES, roleNameProblem), z.nullable(role), ROLES).check(size((keys) => keys > 0, ROLES)),
      ),
      accept: setting(
        'Findings to let stand, each with a reason.',
        oneOrMany(acceptance, 'expected a list of { finding: ID, reason: TEXT }.'),
      ),
      ...switches,
    },
    `this is not a policy: ${ROLES}`,
  );
}

export type PolicyData = z.output<ReturnType<typeof policySchema>>;
