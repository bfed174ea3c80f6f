import pg from 'pg';

/** Not `postgres`, which on Supabase is no superuser. */
export const SUPERUSER = 'cluster_admin';
/** Of the superuser and of every fixture role. */
export const PASSWORD = 'fixture-Pa55word';

export const urlAt = (port: number, user: string, database: string, password = PASSWORD) =>
  `postgresql://${encodeURIComponent(user)}:${encodeURIComponent(password)}@127.0.0.1:${port}/${encodeURIComponent(database)}`;

export type Rows = pg.QueryResultRow[];
export type Query = (sql: string) => Promise<Rows>;

/** Logs in with plain `pg`, so that what the tests observe does not depend on the code under test. */
export async function withLogin<T>(
  login: { port: number; user: string; database: string; password?: string },
  use: (query: Query) => Promise<T>,
) {
  const client = new pg.Client({ host: '127.0.0.1', ssl: false, ...login, password: login.password ?? PASSWORD });
  client.on('error', () => {});
  try {
    await client.connect();
    return await use(async (sql) => [await client.query(sql)].flat().at(-1)?.rows ?? []);
  } finally {
    await client.end();
  }
}
