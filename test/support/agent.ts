import pg from 'pg';
import { onTestFinished } from 'vitest';
import { apply, check, plan, statementsOf } from '../../src/index.js';
import { parsePolicy } from '../../src/policy/parse.js';
import { PASSWORD } from './sql.js';

/** Gives the roles that tests manage the same password as every other. */
export const env = { AGENTROLE_PASSWORD_AGENT: PASSWORD, AGENTROLE_PASSWORD_SECOND: PASSWORD };

/** Library options for a policy whose one role, `agent`, has these keys. JSON is YAML. */
export async function optionsFor(db, agent = { read: ['public.*'] }, top = {}) {
  const policy = await parsePolicy(JSON.stringify({ version: 1, roles: { agent }, ...top }), 'agentrole.yaml');
  return { db: db.url, env, policy };
}

export const accept = (...ids) => ({ accept: ids.map((finding) => ({ finding, reason: 'a test' })) });

export const planFor = async (...args) => plan(await optionsFor(...args));

export const checkFor = async (...args) => check(await optionsFor(...args));

export const sqlOf = (planned) => statementsOf(planned).map(({ sql }) => sql);

export const idsOf = (report, status = 'open') =>
  report.findings.filter((finding) => finding.status === status).map(({ id }) => id);

/** Applies, and throws unless the role then passes its login test and a second plan is empty. */
export async function applyFor(...args) {
  const options = await optionsFor(...args);
  const result = await apply(options);
  if (!result.ok) throw new Error(`The login test failed: ${JSON.stringify(result.logins)}`);
  const again = sqlOf(await plan(options));
  if (again.length > 0) throw new Error(`The second plan is not empty:\n${again.join('\n')}`);
  return result;
}

/** Logs in as the role with its read-only default off. */
export const asAgent = (db, sql, role = 'agent') =>
  db.as(role, `SET default_transaction_read_only = off; COMMIT; ${sql}`);

/** `ok`, or the SQLSTATE. */
export const outcome = (promise) =>
  promise.then(
    () => 'ok',
    (error) => error.code ?? error.message,
  );

export const DENIED = '42501';

export const column = async (rows) => (await rows).map((row) => Object.values(row)[0]);

/** A connection that stays open until the test ends. */
export async function hold(url, sql) {
  const client = new pg.Client({ connectionString: url, application_name: 'holder' });
  client.on('error', () => {});
  await client.connect();
  onTestFinished(() => client.end().catch(() => {}));
  if (sql) await client.query(sql);
  return client;
}

/** The schema and the roles, in an order that does not depend on when each grant was made. */
export async function stateOf(db) {
  const dump = await db.dump('cluster_admin', '--schema-only', '--create');
  const roles = await db.superuser(`SELECT rolname, shobj_description(oid, 'pg_authid') AS comment,
    ARRAY(SELECT roleid::regrole::text FROM pg_auth_members WHERE member = r.oid ORDER BY 1) AS groups,
    ARRAY(SELECT datname || ' ' || a.privilege_type FROM pg_database, aclexplode(coalesce(datacl, acldefault('d', datdba))) a
      WHERE a.grantee IN (0, r.oid) ORDER BY 1) AS databases
    FROM pg_roles r ORDER BY 1`);
  return { dump: dump.split('\n').filter(Boolean).sort(), roles };
}

export const manyTables = (count, after = '') => `DO $$ BEGIN FOR i IN 1..${count} LOOP
  EXECUTE replace($t$CREATE TABLE t_N (id int, title text, note text); ${after}$t$, '_N', i::text);
END LOOP; END $$`;
