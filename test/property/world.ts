// Random databases and policies. Every cell holds its own address, so a value shows where it came from by whatever route.

import fc from 'fast-check';
import { PASSWORD } from '../support/sql.js';

export const SCHEMAS = ['public', 's1', 's2'];
export const COLUMNS = ['id', 'a', 'b', 'password_hash'];
export const LOGINS = ['admin', 'owner2', 'app', 'app2', 'probe'];
export const GROUPS = ['g1', 'g2'];

const pick = fc.constantFrom;
const often = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const rarely = pick(false, false, false, true);
const some = (arbitrary, maxLength) => fc.array(arbitrary, { maxLength });
const grantee = pick('PUBLIC', 'PUBLIC', 'app', 'app2', 'probe', 'probe', 'g1', 'g2');
const owned = { schema: pick(...SCHEMAS), owner: pick('admin', 'owner2') };
const columns = fc.subarray(COLUMNS, { minLength: 1 });
const index = fc.nat(11);

const grant = fc.record({
  privilege: pick('SELECT', 'SELECT', 'SELECT', 'INSERT', 'UPDATE', 'DELETE', 'TRUNCATE', 'ALL'),
  columns: often(columns),
  grantee,
});

const rowPolicy = fc.record({
  restrictive: rarely,
  command: pick('ALL', 'SELECT', 'SELECT', 'INSERT', 'UPDATE', 'DELETE'),
  to: grantee,
  test: pick('true', 'false', 'rows', 'setting', 'function'),
  calls: index,
});

const rule = fc.record({
  columns: often(columns),
  rows: pick('all', 'all', 'id = 1', 'id > 1'),
  mask: pick(undefined, undefined, undefined, 'a'),
  view: pick(false, false, false, false, false, true),
});

const rolePolicy = fc.record({
  patterns: fc.subarray(SCHEMAS),
  named: fc.array(fc.tuple(index, rule), { minLength: 1, maxLength: 3 }),
  hide: some(fc.tuple(index, pick(undefined, 'a', 'b')), 2),
});

export const worlds = fc.record({
  noInherit: fc.subarray(['app', 'probe', 'g1']),
  bypass: fc.subarray(['admin', 'owner2', 'app2', 'probe']),
  memberships: some(
    fc.tuple(pick('g1', 'g2', 'g1', 'g2', 'pg_read_all_data'), pick('app', 'app2', 'probe', 'probe', 'g1')),
    3,
  ),
  schemaGrants: some(fc.tuple(pick('USAGE', 'USAGE', 'USAGE', 'CREATE'), pick(...SCHEMAS), grantee), 4),
  tables: fc.array(
    fc.record({ ...owned, rls: fc.boolean(), force: rarely, policies: some(rowPolicy, 2), grants: some(grant, 3) }),
    { minLength: 1, maxLength: 4 },
  ),
  views: some(
    fc.record({
      ...owned,
      over: index,
      columns,
      wholeRow: rarely,
      filtered: fc.boolean(),
      invoker: rarely,
      grants: some(grant, 2),
    }),
    3,
  ),
  functions: some(
    fc.record({
      ...owned,
      kind: pick('definer', 'definer', 'parsed', 'text', 'operator', 'aggregate', 'view'),
      calls: index,
      closed: rarely,
      grantee: often(grantee),
    }),
    5,
  ),
  sequences: some(fc.record({ ...owned, grantee }), 1),
  rls: pick('auto', 'all'),
  agent: rolePolicy,
  second: often(rolePolicy),
  agentGoesFirst: fc.boolean(),
});

const at = (list, n) => list[n % list.length];

function grantSql(name, available, { privilege, columns, grantee }) {
  const listed = ['SELECT', 'INSERT', 'UPDATE'].includes(privilege)
    ? columns?.filter((each) => available.includes(each))
    : [];
  return `GRANT ${privilege} ${listed?.length ? `(${listed})` : ''} ON ${name} TO ${grantee}`;
}

function buildFunctions(specs, sql) {
  const [callable, calls] = [[], []];
  for (const [n, { schema, owner, kind, closed, grantee, ...spec }] of specs.entries()) {
    const name = `${schema}.f${n}`;
    const callee = callable.length > 0 && at(callable, spec.calls);
    const form = callee ? kind : 'definer';
    if (form === 'operator') {
      const operator = `${schema}.${'#'.repeat(n + 2)}`;
      sql.push(`CREATE OPERATOR ${operator} (FUNCTION = ${callee}, LEFTARG = int, RIGHTARG = int)`);
      calls.push(`SELECT 1 OPERATOR(${operator}) 1`);
      continue;
    }
    if (form === 'view') {
      sql.push(
        `CREATE VIEW ${name} AS SELECT ${callee}(1, 1) AS n; ALTER VIEW ${name} OWNER TO ${owner}; GRANT SELECT ON ${name} TO ${grantee ?? 'PUBLIC'}`,
      );
      calls.push(`SELECT n FROM ${name}`);
      continue;
    }
    const bodies = {
      definer: `LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN PERFORM set_config('oracle.ran', concat(current_setting('oracle.ran'), ' ${name}'), true); RETURN 1; END $$`,
      parsed: `RETURN ${callee}($1, $2)`,
      text: `LANGUAGE plpgsql AS $$ BEGIN RETURN ${callee}($1, $2); END $$`,
    };
    if (form === 'aggregate') {
      sql.push(
        `GRANT EXECUTE ON ROUTINE ${callee} TO ${owner}; CREATE AGGREGATE ${name}(int) (SFUNC = ${callee}, STYPE = int, INITCOND = 0)`,
      );
      calls.push(`SELECT ${name}(1)`);
    } else {
      sql.push(`CREATE FUNCTION ${name}(int, int) RETURNS int ${bodies[form]}`);
      calls.push(`SELECT ${name}(1, 1)`);
      callable.push(name);
    }
    sql.push(`ALTER ROUTINE ${name} OWNER TO ${owner}`);
    if (closed) sql.push(`REVOKE ALL ON ROUTINE ${name} FROM PUBLIC`);
    if (grantee) sql.push(`GRANT EXECUTE ON ROUTINE ${name} TO ${grantee}`);
  }
  return { callable, calls };
}

function policySql(table, n, { restrictive, command, to, test, calls }, callable) {
  const call = test === 'function' && callable.length > 0 && `${at(callable, calls)}(id, 1) = 1`;
  // Row 1 passes every test but `false`, and row 3 passes none before the function is asked.
  const tests = { true: 'true', false: 'false', rows: 'id < 3', setting: "id = current_setting('oracle.row')::int" };
  const expression = call || (restrictive && test !== 'false' ? 'true' : (tests[test] ?? 'true'));
  const clause = command === 'INSERT' && !call ? 'WITH CHECK' : 'USING';
  return `CREATE POLICY p${n} ON ${table} AS ${restrictive ? 'RESTRICTIVE' : 'PERMISSIVE'} FOR ${call ? 'SELECT' : command} TO ${to} ${clause} (${expression})`;
}

/** The SQL that a superuser runs to make the world, and what there is in it to try. */
export function build(world, version) {
  const sql = [
    ...['owner2', 'app2', 'probe'].map((name) => `CREATE ROLE ${name} LOGIN PASSWORD '${PASSWORD}'`),
    'CREATE ROLE g1; CREATE ROLE g2; GRANT owner2 TO admin',
    'REVOKE CONNECT ON DATABASE postgres, template1 FROM PUBLIC',
    ...world.noInherit.map((name) => `ALTER ROLE ${name} NOINHERIT`),
    ...world.bypass.map((name) => `ALTER ROLE ${name} BYPASSRLS`),
    ...world.memberships
      .filter(([group, member]) => group !== member)
      .map(([group, member]) => `GRANT ${group} TO ${member}`),
    'CREATE SCHEMA s1 AUTHORIZATION admin; CREATE SCHEMA s2 AUTHORIZATION owner2; GRANT USAGE ON SCHEMA s1 TO owner2',
    ...world.schemaGrants.map(([privilege, schema, grantee]) => `GRANT ${privilege} ON SCHEMA ${schema} TO ${grantee}`),
  ];
  const { callable, calls } = buildFunctions(world.functions, sql);

  const tables = world.tables.map(({ schema, owner, rls, force, policies, grants }, n) => {
    const name = `${schema}.t${n}`;
    const cells = COLUMNS.slice(1).map((column) => `'t${n}.${column}.' || i`);
    sql.push(
      `CREATE TABLE ${name} (id int DEFAULT 1, a text, b text, password_hash text)`,
      `INSERT INTO ${name} SELECT i, ${cells} FROM generate_series(1, 3) i; ALTER TABLE ${name} OWNER TO ${owner}`,
      ...(rls ? [`ALTER TABLE ${name} ENABLE ROW LEVEL SECURITY`] : []),
      ...(force ? [`ALTER TABLE ${name} FORCE ROW LEVEL SECURITY`] : []),
      ...policies.map((policy, index) => policySql(name, index, policy, callable)),
      ...grants.map((grant) => grantSql(name, COLUMNS, grant)),
    );
    return { name, schema, columns: COLUMNS, isTable: true };
  });

  const relations = [...tables];
  for (const [n, { owner, over, wholeRow, filtered, grants, ...spec }] of world.views.entries()) {
    const base = at(relations, over);
    const invoker = spec.invoker && version >= 15;
    // So that whatever an invoker view leads to can also be tried by name.
    const schema = invoker || base.invoker ? base.schema : spec.schema;
    const name = `${schema}.v${n}`;
    const shown = base.columns.filter((column, index) => index === 0 || spec.columns.includes(column));
    const columns = shown.map((column) => (column === 'password_hash' ? 'p' : column));
    const items = [
      ...shown.map((column, index) => `${column} AS ${columns[index]}`),
      ...(wholeRow ? [`base::text AS w${n}`] : []),
    ];
    if (wholeRow) columns.push(`w${n}`);
    sql.push(
      `CREATE VIEW ${name} ${invoker ? 'WITH (security_invoker)' : ''} AS SELECT ${items} FROM ${base.name} base ${filtered ? 'WHERE 1 = 1' : ''}`,
      `ALTER VIEW ${name} OWNER TO ${owner}`,
      ...grants.map((grant) => grantSql(name, columns, grant)),
    );
    relations.push({ name, schema, columns, invoker: invoker || base.invoker, isTable: false });
  }

  const sequences = world.sequences.map(({ schema, owner, grantee }, n) => {
    const name = `${schema}.q${n}`;
    sql.push(`CREATE SEQUENCE ${name}; ALTER SEQUENCE ${name} OWNER TO ${owner}; GRANT USAGE ON ${name} TO ${grantee}`);
    return name;
  });
  return { sql: sql.join(';\n'), tables, relations, calls, sequences };
}

/** One role's policy, and the cells that it is thereby meant to see, worked out without the planner. */
export function roleOf({ patterns, named, hide }, tables, throughViews) {
  const hidden = hide.map(([n, column]) => [at(tables, n).name, column].filter(Boolean).join('.'));
  const read = Object.fromEntries(patterns.map((schema) => [`${schema}.*`, { rows: 'all', view: throughViews }]));
  for (const [n, { columns, rows, mask, view }] of named) {
    const { name } = at(tables, n);
    const listed = columns?.filter((column) => !hidden.includes(`${name}.${column}`) && !hidden.includes(name));
    const masked = mask && (!listed?.length || listed.includes(mask));
    read[name] = {
      columns: listed?.length ? listed : undefined,
      rows,
      mask: masked ? { [mask]: 'redact' } : undefined,
      view: view || throughViews,
    };
  }

  const cells = tables.flatMap(({ name, schema }) => {
    const rule = read[name] ?? read[`${schema}.*`];
    if (!rule || hidden.includes(name)) return [];
    const rows = { all: [1, 2, 3], 'id = 1': [1], 'id > 1': [2, 3] }[rule.rows];
    return (rule.columns ?? ['a', 'b'])
      .filter((column) => column !== 'id' && !hidden.includes(`${name}.${column}`) && !rule.mask?.[column])
      .flatMap((column) => rows.map((row) => `${name.split('.')[1]}.${column}.${row}`));
  });
  return { policy: { read, hide: [...new Set(hidden)] }, cells: cells.sort() };
}
