import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadPolicy } from '../../src/policy/load.js';
import { refusal } from './support.js';

function load(files, options = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'agentrole-policy-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  return loadPolicy({ cwd, ...options });
}

const TWO = 'roles: { support: { read: a.* }, analyst: { read: b.* } }';
const FILE = { 'agentrole.yaml': TWO };

test('with nothing, agent_reader reads public.*', async () => {
  expect(await load({})).toMatchObject({
    origin: 'default',
    rls: 'auto',
    roles: [{ name: 'agent_reader', read: [{ name: { text: 'public.*' } }], withhold: ['secrets'] }],
  });
});

test('flags stand in for a file, and only --read changes the origin', async () => {
  const flags = { role: 'bot', hide: ['a.b'], rows: 'ALL', rls: 'All' };
  expect((await load({}, { ...flags, read: [] })).origin).toBe('default');
  expect(await load({}, { ...flags, read: ['a.*'] })).toMatchObject({
    origin: 'flags',
    rls: 'all',
    roles: [
      {
        name: 'bot',
        read: [{ name: { text: 'a.*' }, rows: 'all' }],
        hide: [{ name: { text: 'a.b' }, optional: false }],
      },
    ],
  });
});

test('every bad flag is named', async () => {
  const message = await refusal(load({}, { role: 'pg_x', read: [''], hide: ['a.'], rows: 'id = 1', rls: 'off' }));
  expect(message.match(/^--\w+/gm)).toEqual(['--role', '--read', '--hide', '--rows', '--rls']);
});

test('finds either extension, and --config wins', async () => {
  expect((await load({ 'agentrole.yml': TWO }, { read: [], hide: [] })).file).toBe('agentrole.yml');
  expect((await load({ ...FILE, 'agentrole.yml': '', 'x.yaml': TWO }, { config: 'x.yaml' })).file).toBe('x.yaml');
});

test('--role selects one role', async () => {
  expect(await load(FILE, { role: 'analyst' })).toMatchObject({ roles: [{ name: 'analyst' }], roleCount: 2 });
});

test.each([
  [{ ...FILE, 'agentrole.yml': TWO }, {}, 'Both agentrole.yaml and agentrole.yml'],
  [FILE, { role: 'suport' }, 'Did you mean "support"?'],
  [FILE, { hide: ['a.b'] }, '--hide cannot be combined with agentrole.yaml'],
  [FILE, { rls: 'all' }, '--rls cannot be combined'],
  [FILE, { config: 'gone.yaml' }, 'no such file'],
  [FILE, { config: '.' }, 'is a folder'],
  [{ 'agentrole.yaml': Buffer.from(`\uFEFF${TWO}`, 'utf16le') }, {}, 'Save it as UTF-8'],
  [{ 'agentrole.yaml': Buffer.alloc(9e6, '#') }, {}, '8 MB'],
])('refusal %#', async (files, options, message) => {
  expect(await refusal(load(files, options))).toContain(message);
});

test('a link to a missing policy is an error, not the default', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'agentrole-policy-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  symlinkSync('gone.yaml', join(cwd, 'agentrole.yaml'));
  expect(await refusal(loadPolicy({ cwd }))).toContain('no such file');
});
