// What a login can really do, found by logging in and doing it.

import { literal } from '../../src/quote.js';
import { GROUPS, SCHEMAS } from './world.js';

function attemptsIn({ relations, calls, sequences }, viewSchema) {
  const served = viewSchema
    ? relations.map(({ name, columns }) => ({ name: `${viewSchema}.${name.split('.')[1]}`, columns }))
    : [];
  const changed = (sql) => `WITH w AS (${sql} RETURNING 1) SELECT count(*) FROM w HAVING count(*) > 0`;
  return [
    ...[...relations, ...served].flatMap(({ name, columns }) => [
      ...columns.map((column) => [
        'read',
        `${name}.${column}`,
        `SELECT concat(string_agg(${column}::text, ' ' ORDER BY ${column}), ' ') FROM ${name}`,
      ]),
      ...columns.map((column) => ['write', `${name} INSERT`, changed(`INSERT INTO ${name} (${column}) VALUES ('1')`)]),
      ...columns.map((column) => ['write', `${name} UPDATE`, changed(`UPDATE ${name} SET ${column} = '1'`)]),
      ['write', `${name} DELETE`, changed(`DELETE FROM ${name}`)],
      ['run', `${name} TRUNCATE`, `TRUNCATE ${name}`],
      // As pg_dump does it.
      ['dump', name, `SELECT count(*) FROM ${name}`],
    ]),
    ...calls.map((sql) => ['call', sql, sql]),
    ...sequences.map((name) => [
      'sequence',
      name,
      `SELECT nextval(oid) > 0 FROM pg_class WHERE relname = '${name.split('.')[1]}'`,
    ]),
    ...SCHEMAS.map((schema) => ['create', schema, `CREATE TABLE ${schema}.planted ()`]),
  ];
}

/** Each fact is `{ as, kind, what, value, ran }`: an attempt that worked, as the login or a role that it can become. */
export async function factsOf(db, role, built, viewSchema) {
  const attempts = JSON.stringify(attemptsIn(built, viewSchema));
  const [{ facts }] = await db.as(
    role,
    `SET default_transaction_read_only = off; COMMIT; SET oracle.row = 1; SET oracle.ran = '';
    DO $oracle$ DECLARE who text; attempt json; value text; ran text; facts jsonb[] := '{}'; BEGIN
      FOREACH who IN ARRAY ARRAY['${role}', '${GROUPS.join("', '")}', 'pg_read_all_data'] LOOP
        BEGIN EXECUTE format('SET ROLE %I', who); EXCEPTION WHEN insufficient_privilege THEN CONTINUE; END;
        FOR attempt IN SELECT json_array_elements(${literal(attempts)}) LOOP
          value := NULL; ran := '';
          BEGIN
            IF attempt->>0 = 'dump' THEN SET LOCAL row_security = off; END IF;
            IF attempt->>0 IN ('run', 'create') THEN EXECUTE attempt->>2; value := ''; ELSE EXECUTE attempt->>2 INTO value; END IF;
            ran := current_setting('oracle.ran');
            RAISE SQLSTATE 'UNDO0';
          EXCEPTION WHEN OTHERS THEN
            -- It holds the privilege on the table; a policy's function is what stops it.
            IF attempt->>0 = 'read' AND SQLERRM LIKE 'permission denied for function%' THEN value := 'stopped'; END IF;
          END;
          IF value IS NOT NULL THEN
            facts := facts || jsonb_build_object('as', who, 'kind', attempt->>0, 'what', attempt->>1, 'value', value, 'ran', ran);
          END IF;
        END LOOP;
        RESET ROLE;
      END LOOP;
      PERFORM set_config('oracle.facts', to_json(facts)::text, false);
    END $oracle$; SELECT current_setting('oracle.facts')::json AS facts`,
  );
  return facts;
}
