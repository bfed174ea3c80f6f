// Changes as SQL text.

import { policyNames, sealPrefix, VIEW_SCHEMA_COMMENT } from '../../access/own-objects.js';
import { PUBLIC } from '../../catalog/acl.js';
import { LEDGER } from '../../catalog/ledger-names.js';
import { formatMarker } from '../../catalog/marker.js';
import type { ObjectKind } from '../../catalog/snapshot.js';
import { treeHash } from '../../catalog/tree-hash.js';
import { doBlock, ident, literal, nameLiteral, textArray } from '../../quote.js';
import type { Change, LedgerEntry, PrivilegeChange, RoleOptions } from '../change.js';

const OBJECT_WORDS: Partial<Record<ObjectKind, string>> = {
  server: 'FOREIGN SERVER',
  wrapper: 'FOREIGN DATA WRAPPER',
  'large-object': 'LARGE OBJECT',
};

/** The closing parenthesis goes on a new line if the user's text might end in a comment. */
export const wrap = (expression: string): string => `(${expression}${expression.includes('--') ? '\n' : ''})`;

// Never CURRENT_USER as a grantee: that crashes some Supabase servers.
const grantee = (name: string) => (name === PUBLIC ? 'PUBLIC' : ident(name));

const runAs = (as: PrivilegeChange['as'], sql: string) =>
  as ? `SET LOCAL ROLE ${ident(as.role)}; ${sql}; SET LOCAL ROLE ${ident(as.back)}` : sql;

function privileges({ kind, object, privileges, columns, grantees, as }: PrivilegeChange): string {
  const onColumns = columns ? ` (${columns.map(ident).join(', ')})` : '';
  const what = privileges.map((privilege) => privilege + onColumns).join(', ') || 'ALL';
  const { future } = object;
  const on = future?.objects ?? `${OBJECT_WORDS[object.kind] ?? object.kind.toUpperCase()} ${object.label}`;
  const who = grantees.map(grantee).join(', ');
  const sql = kind === 'grant' ? `GRANT ${what} ON ${on} TO ${who}` : `REVOKE ${what} ON ${on} FROM ${who}`;
  if (future) {
    const where = future.schema === null ? '' : ` IN SCHEMA ${ident(future.schema)}`;
    return `ALTER DEFAULT PRIVILEGES FOR ROLE ${ident(future.creator)}${where} ${sql}`;
  }
  return runAs(as, sql);
}

function roleOptions({ login, without = [], connections, expires }: RoleOptions): string {
  const words = [
    login === undefined ? [] : login ? 'LOGIN' : 'NOLOGIN',
    without.map((attribute) => `NO${attribute}`),
    connections === undefined ? [] : `CONNECTION LIMIT ${connections}`,
    expires === undefined ? [] : `VALID UNTIL ${literal(expires ?? 'infinity')}`,
  ];
  return words.flat().join(' ');
}

function policy({ table, role, job, condition }: Change & { kind: 'create-policy' }): string {
  const start = `CREATE POLICY ${ident(policyNames(role)[job])} ON ${table}`;
  const to = `TO ${ident(role)}`;
  switch (job) {
    // `true` folds away the application's permissive policies. Naming the condition as well means that
    // DROP COLUMN ... CASCADE takes this policy along with the restrictive one, and so fails closed.
    case 'read':
      return `${start} FOR SELECT ${to} USING (true${condition ? ` OR ${wrap(condition)}` : ''})`;
    case 'rows':
      return `${start} AS RESTRICTIVE FOR SELECT ${to} USING ${wrap(condition ?? 'false')}`;
    case 'no_insert':
      return `${start} AS RESTRICTIVE FOR INSERT ${to} WITH CHECK (false)`;
    case 'no_update':
      return `${start} AS RESTRICTIVE FOR UPDATE ${to} USING (false)`;
    case 'no_delete':
      return `${start} AS RESTRICTIVE FOR DELETE ${to} USING (false)`;
  }
}

function seal({ table, policy, source }: Change & { kind: 'seal' }): string {
  const relation = `${nameLiteral(table)}::regclass`;
  const [object, hash] = policy
    ? [
        `POLICY ${ident(policy)} ON ${table}`,
        `${treeHash('polqual')} FROM pg_policy WHERE polrelid = ${relation} AND polname = ${literal(policy)}`,
      ]
    : [`VIEW ${table}`, `${treeHash('ev_action')} FROM pg_rewrite WHERE ev_class = ${relation}`];
  const comment = `quote_literal((SELECT ${literal(sealPrefix(source))} || ${hash}))`;
  return doBlock(` BEGIN EXECUTE ${literal(`COMMENT ON ${object} IS `)} || ${comment}; END `);
}

const OID_TYPES: Readonly<Record<string, string>> = {
  table: 'regclass',
  sequence: 'regclass',
  routine: 'regprocedure',
};

const LEDGER_KEY = '(change, kind, object, object_oid, column_name, privilege, grantor)';

const ledgerKey = ({ change, kind, object, column, privilege, grantor }: LedgerEntry, oid: string) =>
  [...[change, kind, object].map(literal), oid, ...[column, privilege, grantor].map(literal)].join(', ');

function record(entries: readonly LedgerEntry[]): string {
  const rows = entries.map((entry) => {
    const type = OID_TYPES[entry.kind];
    const key = ledgerKey(entry, type ? `${nameLiteral(entry.object)}::${type}` : '0');
    return `(${key}, ${textArray(entry.names)}, '${LEDGER.label}'::regclass)`;
  });
  return `INSERT INTO ${LEDGER.label} VALUES ${rows.join(', ')} ON CONFLICT ON CONSTRAINT ledger_pkey DO UPDATE SET names = ledger.names || excluded.names`;
}

export function toSql(change: Change): string {
  switch (change.kind) {
    case 'grant':
    case 'revoke':
      return privileges(change);
    case 'create-role':
      return `CREATE ROLE ${ident(change.role)} ${roleOptions(change)}`;
    case 'alter-role':
      return `ALTER ROLE ${ident(change.role)} ${roleOptions(change)}`;
    case 'mark-role':
      return `COMMENT ON ROLE ${ident(change.role)} IS ${literal(formatMarker(change.marker))}`;
    case 'role-setting': {
      const { role, database, name, values } = change;
      const action = values ? `SET ${name} = ${values.map(literal).join(', ')}` : `RESET ${name}`;
      return `ALTER ROLE ${ident(role)}${database === null ? '' : ` IN DATABASE ${ident(database)}`} ${action}`;
    }
    case 'grant-membership':
      return `GRANT ${ident(change.role)} TO ${ident(change.member)}${change.inherit ? ' WITH INHERIT TRUE' : ''}`;
    case 'revoke-membership': {
      const by = change.grantor ? ` GRANTED BY ${ident(change.grantor)}` : '';
      return `REVOKE ${change.onlyInherit ? 'INHERIT OPTION FOR ' : ''}${ident(change.role)} FROM ${ident(change.member)}${by}`;
    }
    case 'drop-owned':
      return runAs(change.as, `DROP OWNED BY ${ident(change.role)}`);
    case 'drop-role':
      return `DROP ROLE ${ident(change.role)}`;
    case 'row-security':
      return `ALTER TABLE ${change.table} ${change.action} ROW LEVEL SECURITY`;
    case 'create-policy':
      return policy(change);
    case 'drop-policy':
      return `DROP POLICY ${ident(change.name)} ON ${change.table}`;
    case 'create-view':
      return `CREATE VIEW ${change.view} WITH (security_barrier) AS ${change.query}`;
    case 'drop-view':
      return `DROP VIEW ${change.view}`;
    case 'seal':
      return seal(change);
    case 'create-schema':
      return `CREATE SCHEMA ${ident(change.schema)}`;
    case 'mark-schema':
      return `COMMENT ON SCHEMA ${ident(change.schema)} IS ${literal(VIEW_SCHEMA_COMMENT)}`;
    case 'drop-schema':
      return `DROP SCHEMA ${ident(change.schema)}`;
    case 'migrate-ledger':
      return change.sql;
    case 'record':
      return record(change.entries);
    case 'forget': {
      const keys = change.entries.map((entry) => `(${ledgerKey(entry, `${literal(entry.oid)}::oid`)})`);
      return `DELETE FROM ${LEDGER.label} WHERE ${LEDGER_KEY} IN (VALUES ${keys.join(', ')})`;
    }
    case 'drop-ledger':
      return `DROP TABLE ${LEDGER.label}`;
  }
}
