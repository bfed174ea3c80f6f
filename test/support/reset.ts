import pg from 'pg';
import { type Query, SUPERUSER, withLogin } from './sql.js';

const CATALOGS = `pg_namespace pg_class pg_attribute pg_proc pg_type pg_language pg_default_acl pg_depend pg_description
  pg_largeobject_metadata pg_foreign_data_wrapper pg_publication`.split(/\s+/);

// Any change to a catalog row gives it a new xmin.
const FINGERPRINT = `SELECT concat_ws(' ',
  (SELECT xmin FROM pg_database WHERE datname = current_database()),
  ${CATALOGS.map((name) => `(SELECT count(*) || ':' || max(xmin::text::bigint) FROM pg_catalog.${name})`).join(', ')}) AS value`;

const REBUILD = {
  postgres: ['DROP DATABASE IF EXISTS postgres WITH (FORCE)', 'CREATE DATABASE postgres TEMPLATE template0'],
  template1: [
    'ALTER DATABASE template1 IS_TEMPLATE false',
    'DROP DATABASE template1 WITH (FORCE)',
    'CREATE DATABASE template1 TEMPLATE template0 IS_TEMPLATE true',
    'REVOKE TEMPORARY ON DATABASE template1 FROM PUBLIC',
  ],
};

const names = async (query: Query, sql: string) => (await query(sql)).map((row) => pg.escapeIdentifier(row.name));

async function dropDatabases(query: Query) {
  await query(`
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid();
    SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE NOT active;
    DELETE FROM pg_db_role_setting`);
  const others = "SELECT datname AS name FROM pg_database WHERE datname NOT IN ('postgres', 'template0', 'template1')";
  for (const name of await names(query, others)) {
    await query(`ALTER DATABASE ${name} IS_TEMPLATE false`);
    await query(`DROP DATABASE ${name} WITH (FORCE)`);
  }
}

async function dropRoles(query: Query) {
  const roles = await names(query, 'SELECT rolname AS name FROM pg_roles WHERE oid >= 16384');
  // DROP OWNED is for grants on parameters and tablespaces, which outlive every database.
  if (roles.length > 0) await query(`DROP OWNED BY ${roles} CASCADE; DROP ROLE ${roles}`);
}

/** Notes the stock state of a new cluster, and returns the function that restores it. */
export async function prepareReset(port: number) {
  const within = <T>(database: string, use: (query: Query) => Promise<T>) =>
    withLogin({ port, user: SUPERUSER, database }, use);
  const fingerprint = (database: string) => within(database, async (query) => (await query(FINGERPRINT))[0]?.value);
  const stock = { postgres: await fingerprint('postgres'), template1: await fingerprint('template1') };

  // Rebuilding a database costs far more than seeing that nothing in it has changed.
  async function restore(database: keyof typeof stock, query: Query) {
    if ((await fingerprint(database).catch(() => undefined)) === stock[database]) return;
    for (const statement of REBUILD[database]) await query(statement);
    stock[database] = await fingerprint(database);
  }

  async function fromPostgres() {
    await within('postgres', async (query) => {
      await dropDatabases(query);
      await restore('template1', query);
    });
  }

  const fromTemplate = () => within('template1', (query) => restore('postgres', query));

  return async () => {
    // A test may have closed one of the two to connections.
    await fromPostgres().catch(() => fromTemplate().then(fromPostgres));
    await within('template1', async (query) => {
      await restore('postgres', query);
      await dropRoles(query);
    });
  };
}
