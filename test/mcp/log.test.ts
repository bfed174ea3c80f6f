import { appendFileSync, chmodSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { queryLog } from '../../src/index.js';
import { logFile } from '../../src/mcp/log/entry.js';
import { QueryLog } from '../../src/mcp/log/query-log.js';
import { cli } from '../support/cli.js';

const CALL = { time: '2026-05-01T10:00:00.000Z', role: 'agent', database: 'db:5432/shop', person: 'p', client: 'c/1' };

const add = (sql, more = {}) =>
  new QueryLog(logFile(undefined)).append({ ...CALL, tool: 'query', sql, outcome: 'ok', rows: 1, ms: 2, ...more });

const read = () => readFileSync(logFile(undefined), 'utf8').match(/.*\n/g);
const write = (lines) => writeFileSync(logFile(undefined), lines.join(''));

function logOf(length) {
  write([]);
  for (let n = 0; n < length; n++) add(`SELECT ${n} ${'é'.repeat(n * 1500)}`);
  return read();
}

test('any entry edited, removed or moved is found, the loss of the last only by a kept head', async () => {
  const lines = logOf(5);
  const { head, ok } = await queryLog();
  expect(ok).toBe(true);
  for (const [at, line] of lines.entries()) {
    write(lines.with(at, line.replace('SELECT', 'select')));
    expect((await queryLog()).broken).toEqual({ line: at + 1, reason: 'this entry was edited' });
    const changes = [lines.toSpliced(at, 1), lines.with(at, `${line.slice(0, 50)}\n`)];
    for (let other = 0; other < at; other++) changes.push(lines.with(at, lines[other]).with(other, line));
    for (const [kind, changed] of changes.entries()) {
      write(changed);
      const lostLast = at === 4 && kind < 2;
      expect((await queryLog()).ok, `${at} ${kind}`).toBe(lostLast);
      expect((await queryLog({ head })).ok).toBe(false);
    }
  }
});

test('a head kept elsewhere accepts a longer log, and not a rewritten one', async () => {
  logOf(3);
  const first = await cli(['log', '--verify']);
  expect(first).toMatchObject({ code: 0, stdout: expect.stringMatching(/^[0-9a-f]{64}\n$/) });
  add('SELECT 9');
  expect((await cli(['log', '--head', first.stdout])).code).toBe(0);
  write([]);
  add('SELECT 9');
  expect((await cli(['log', '--verify'])).code).toBe(0);
  expect(await cli(['log', '--verify', '--head', first.stdout])).toMatchObject({ code: 2, stdout: '' });
  expect((await cli(['log', '--head', 'abc'])).code).toBe(1);
});

test('a line torn at any byte loses only itself', async () => {
  const [first, second] = logOf(2).map((line) => Buffer.from(line));
  for (const length of [1, 5, 170, 171, second.length - 2]) {
    writeFileSync(logFile(undefined), Buffer.concat([first, second.subarray(0, length)]));
    expect(await queryLog()).toMatchObject({ ok: true, total: 1, torn: [2] });
    add('SELECT 2');
    add('SELECT 3');
    expect(await queryLog()).toMatchObject({ ok: true, total: 3, torn: [2] });
  }
});

test('two servers that append at the same moment are both covered by the next entry', async () => {
  const start = logOf(2);
  const [a, b] = ['SELECT a', 'SELECT b'].map((sql) => {
    write(start);
    add(sql);
    return read().at(-1);
  });
  write([...start, a, b]);
  add('SELECT c');
  const last = read().at(-1);
  expect(await queryLog()).toMatchObject({ ok: true, total: 5 });
  for (const middle of [[a], [b], [b, a]]) {
    write([...start, ...middle, last]);
    expect((await queryLog()).ok).toBe(false);
  }
});

test("it is the user's alone, and another file or a newer format is refused", async () => {
  const file = logFile(undefined);
  add('SELECT 1');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  chmodSync(file, 0o644);
  add('SELECT 2');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  appendFileSync(file, '{"v":2}\n');
  expect(() => add('SELECT 3')).toThrow('newer agentrole');
  await expect(queryLog()).rejects.toThrow('newer agentrole');
  for (const other of ['notes\n', '{\n  "name": "shop"\n}\n', '{"version":1}\n']) {
    write([other]);
    expect(() => add('SELECT 3')).toThrow('not a query log');
    expect(read().join('')).toBe(other);
  }
});

test('SQL stays text in every format', async () => {
  const sql = "SELECT '\x1b[2J\u009b\u202e</pre><script>x</script>'\n::error::forged";
  add('SELECT 1', { role: 'other' });
  add(sql, { outcome: 'refused', code: '42501', rows: undefined });
  const [text, json, html] = await Promise.all(
    ['text', 'json', 'html'].map(async (format) => (await cli(['log', '--format', format, '--role', 'agent'])).stdout),
  );
  for (const output of [text, json, html])
    for (const raw of ['\x1b', '\u009b', '\u202e', '\n::', 'SELECT 1']) expect(output).not.toContain(raw);
  expect(text).toContain('refused (42501, 2 ms)');
  expect(JSON.parse(json).entries).toMatchObject([{ sql }]);
  expect(html).not.toContain('<script>x');
  expect((await queryLog({ last: 1 })).entries).toMatchObject([{ sql }]);
});
