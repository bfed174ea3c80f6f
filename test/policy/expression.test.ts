import { expect, test } from 'vitest';
import { readExpression } from '../../src/policy/expression.js';

test.each([
  'true) OR (true',
  'true) UNION SELECT (true',
  'true); DROP TABLE t; SELECT (1',
  'true;',
  '; true',
  'a, b',
  'x AS y',
  'x y',
  '1 FROM t',
  '1 WHERE true',
  '1 UNION SELECT 2',
  '1 LIMIT ALL',
  '1 INTO t',
  'DISTINCT a',
  'ALL a',
  'SELECT 1',
  '*',
  't.*',
  '(t).*',
  'id = $1',
  'true /* open',
  "a = 'open",
  'a = "open',
  'a = $$open',
  '-- nothing',
  'true\0) OR (true',
  'true -- \r) OR (true',
  "a = '\\' OR b = ') OR (true --'",
  "a = N'\\' OR b = ') OR (true --'",
  "a = 'x'\n'\\' OR b = ') OR (true --'",
  '(WITH d AS (DELETE FROM t RETURNING 1) SELECT true)',
  '(WITH d AS (INSERT INTO t VALUES (1) RETURNING 1) SELECT true)',
  'EXISTS (SELECT 1 FROM t FOR UPDATE)',
  'EXISTS (SELECT 1 INTO x)',
  `${'NOT '.repeat(20_000)}true`,
  `'${'x'.repeat(100_000)}'`,
])('refuses case %#', async (sql) => {
  expect(await readExpression(sql)).toBeTypeOf('string');
});

test.each(["a = ';)' -- why", '(a, b) = (1, 2)', "a ~ '^\\d+$'", "a = E'\\''", 'a = $x$)$x$', "né = 'é'\n\tAND b"])(
  'accepts %j',
  async (text) => {
    expect(await readExpression(text)).toMatchObject({ text });
  },
);

test('reports what it mentions', async () => {
  expect(
    await readExpression('auth.uid() = (t.a || b)::uuid AND c OPERATOR(x.<) ALL (SELECT * FROM s.u JOIN w USING (k))'),
  ).toEqual({
    text: expect.any(String),
    calls: [['auth', 'uid']],
    dotted: ['a'],
    operators: [['='], ['||'], ['x', '<']],
    relations: [['s', 'u'], ['w']],
    columns: ['a', 'b', 'c', '*', 'k'],
    casts: [{ type: 'uuid', columns: ['a', 'b'] }],
  });
});

test('functions spelled as keywords are calls', async () => {
  const { calls } = await readExpression('ROW(CURRENT_USER, current_schema, current_date, current_timestamp(2), user)');
  expect(calls.flat()).toEqual(['current_user', 'current_schema', 'current_date', 'current_timestamp', 'user']);
});

test.each([
  ['(WITH c AS (SELECT 1) SELECT 1 FROM c)', []],
  ['(WITH c AS (SELECT 1 FROM c) SELECT 1 FROM c)', [['c']]],
  ['(WITH RECURSIVE c AS (SELECT 1 UNION SELECT 1 FROM c) SELECT 1 FROM c)', []],
  ['(WITH a AS (SELECT 1 FROM b), b AS (SELECT 1 FROM a) SELECT 1 FROM s.a)', [['b'], ['s', 'a']]],
  ['(WITH c AS (SELECT 1) SELECT 1) = (SELECT 1 FROM c)', [['c']]],
  ['((WITH c AS (SELECT 1) SELECT 1) UNION TABLE c)', [['c']]],
])('a CTE hides a table only in its scope: %s', async (sql, relations) => {
  expect((await readExpression(sql)).relations).toEqual(relations);
});
