import {
  type Compilable,
  DummyDriver,
  type Expression,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  sql,
} from 'kysely';
import type { Row } from '../connection/session.js';
import { literal } from '../quote.js';
import type { Oid } from './snapshot.js';

type Of<Type, Names extends string> = Record<Names, Type>;

/** The catalog columns that the queries use, typed as they arrive in JSON. */
export interface PgCatalog {
  pg_roles: Of<Oid, 'oid'> &
    Of<string, 'rolname'> &
    Of<number, 'rolconnlimit'> &
    Of<boolean, 'rolcanlogin' | 'rolsuper' | 'rolbypassrls' | 'rolcreatedb' | 'rolcreaterole'> &
    Of<boolean, 'rolreplication' | 'rolinherit'>;
  pg_auth_members: Of<Oid, 'roleid' | 'member' | 'grantor'> & Of<boolean, 'admin_option'>;
  pg_database: Of<Oid, 'oid'> & Of<string, 'datname'> & Of<boolean, 'datallowconn'> & Of<number, 'datconnlimit'>;
  pg_namespace: Of<Oid, 'oid'> & Of<string, 'nspname'>;
  pg_class: Of<Oid, 'oid' | 'relnamespace' | 'relowner'> &
    Of<string, 'relname' | 'relkind' | 'relpersistence'> &
    Of<boolean, 'relispartition' | 'relrowsecurity' | 'relforcerowsecurity'>;
  pg_attribute: Of<Oid, 'attrelid'> & Of<number, 'attnum'> & Of<boolean, 'attisdropped'>;
  pg_type: Of<Oid, 'oid' | 'typnamespace' | 'typbasetype' | 'typelem'> &
    Of<string, 'typname' | 'typcategory' | 'typtype'>;
  pg_inherits: Of<Oid, 'inhrelid' | 'inhparent'>;
  pg_description: Of<Oid, 'objoid' | 'classoid'> & Of<number, 'objsubid'> & Of<string, 'description'>;
  pg_rewrite: Of<Oid, 'oid' | 'ev_class'> & Of<string, 'rulename'>;
  pg_policy: Of<Oid, 'oid' | 'polrelid'> &
    Of<Oid[], 'polroles'> &
    Of<string, 'polname' | 'polcmd'> &
    Of<boolean, 'polpermissive'>;
  pg_proc: Of<Oid, 'oid' | 'pronamespace' | 'proowner' | 'prolang'> &
    Of<string, 'proname' | 'prokind' | 'provolatile'> &
    Of<boolean, 'prosecdef'>;
  pg_language: Of<Oid, 'oid'> & Of<string, 'lanname'> & Of<boolean, 'lanpltrusted'>;
  pg_operator: Of<Oid, 'oid' | 'oprnamespace'> & Of<string, 'oprname'>;
  pg_constraint: Of<Oid, 'conrelid' | 'confrelid' | 'conparentid'> & Of<string, 'contype'>;
  pg_depend: Of<Oid, 'classid' | 'objid' | 'refobjid'> & Of<string, 'deptype'>;
  pg_extension: Of<Oid, 'oid'> & Of<string, 'extname'>;
  pg_publication: Of<string, 'pubname'> & Of<boolean, 'puballtables'>;
}

/** Writes values into the text: a statement with parameters cannot share a message with others. */
class InliningCompiler extends PostgresQueryCompiler {
  protected override appendValue(value: unknown): void {
    this.appendImmediateValue(value);
  }

  protected override appendStringLiteral(value: string): void {
    this.append(literal(value));
  }
}

/** Builds queries and never runs them. */
export const catalog = new Kysely<PgCatalog>({
  dialect: {
    createAdapter: () => new PostgresAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new InliningCompiler(),
  },
});

/** Objects with a lower OID came with Postgres. */
export const FIRST_USER_OID = 16384;

/** A subquery's rows as one JSON value, so that one statement, and so one snapshot, can carry many. */
export const rowsOf = <Fields>(query: Expression<Fields>) =>
  sql<Fields[]>`(select coalesce(json_agg(q), '[]') from ${query} as q)`;

/** The text of an ACL, where NULL stands for the built-in default. */
export const aclText = (acl: string, type: string, owner: string) =>
  sql<string>`coalesce(${sql.raw(acl)}, acldefault(${type}, ${sql.raw(owner)}))::text`;

/** Statements that can share a message with others, and how to make sense of the last one's rows. */
export interface Reading<Result> {
  readonly statements: readonly string[];
  parse(rows: readonly Row[] | undefined): Result;
}

export const readingOf = <Fields, Result>(
  before: readonly string[],
  query: Compilable<Fields>,
  parse: (row: Fields) => Result,
): Reading<Result> => ({ statements: [...before, query.compile().sql], parse: (rows) => parse(rows?.[0] as Fields) });
