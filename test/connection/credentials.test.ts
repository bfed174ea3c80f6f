import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'rolldown';
import { expect, test, vi } from 'vitest';
import {
  configDir,
  confirmPassword,
  findConnection,
  forgetConnection,
  listConnections,
  loginAddresses,
  saveConnection,
  savedPasswords,
  stagePassword,
} from '../../src/connection/credentials.js';

const at = (password, rest = {}) => ({
  host: 'prod.example.com',
  port: 5432,
  database: 'shop',
  user: 'agent',
  password,
  ...rest,
});
const paths = () => readdirSync(configDir(), { recursive: true }).map((name) => join(configDir(), name));
const onDisk = () =>
  paths()
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path, 'utf8'))
    .join();
const passwordsOf = async (connection, env = {}) =>
  (await loginAddresses(connection, env)).map((address) => address.password);

test('a staged password waits behind the current one until it is confirmed', async () => {
  await saveConnection(at('old'));
  await stagePassword(at('new'));
  expect(await savedPasswords(at())).toEqual(['old', 'new']);
  expect(readFileSync(await confirmPassword(at('new')), 'utf8')).toContain('"new"');
  expect(await savedPasswords(at())).toEqual(['new']);
});

test('a good login with the old password keeps one that is about to be committed', async () => {
  await saveConnection(at('old'));
  await stagePassword(at('new'));
  await confirmPassword(at('old'));
  expect(await savedPasswords(at())).toEqual(['old', 'new']);
});

test('two rotations that confirm in the other order than they committed lose neither password', async () => {
  await saveConnection(at('old'));
  await stagePassword(at('first'));
  await stagePassword(at('second'));
  await confirmPassword(at('second'));
  await confirmPassword(at('first'));
  expect(await savedPasswords(at())).toEqual(['first', 'second']);
  await stagePassword(at('third'));
  await confirmPassword(at('third'));
  expect(await savedPasswords(at())).toEqual(['third']);
});

test('processes that stage and save at once lose nothing', async () => {
  const script = join(configDir(), 'stage.mjs');
  const contents = `import { saveConnection, stagePassword } from ${JSON.stringify(resolve('src/connection/credentials.ts'))};
    const address = JSON.parse(process.argv[2]);
    for (let i = 0; i < 5; i++) await stagePassword({ ...address, password: address.database + i });
    await saveConnection(address);`;
  await build({
    input: 'stage',
    plugins: {
      name: 'stage',
      resolveId: (id) => (id === 'stage' ? id : null),
      load: (id) => (id === 'stage' ? contents : null),
    },
    platform: 'node',
    external: ['@napi-rs/keyring'],
    output: { file: script, codeSplitting: false },
  });
  const databases = ['a', 'b', 'c', 'd', 'e', 'f'];
  await Promise.all(
    databases.map((database) =>
      promisify(execFile)(process.execPath, [script, JSON.stringify(at(undefined, { database }))]),
    ),
  );
  expect(await savedPasswords(at())).toHaveLength(30);
  expect((await listConnections()).map((saved) => saved.address.database)).toEqual(databases);
});

test("a rotation reaches the role's other databases, and no other server or role", async () => {
  const other = await saveConnection(at('old', { database: 'reports' }));
  const unrelated = [
    await saveConnection(at('old', { port: 5433 })),
    await saveConnection(at('old', { user: 'Agent' })),
  ];
  await confirmPassword(at('new'));
  expect(await passwordsOf(other)).toEqual(['new']);
  for (const connection of unrelated) expect(await passwordsOf(connection)).toEqual(['old']);
});

test('only the user can read the store, whatever the role is called', async () => {
  await saveConnection(at('pw', { user: '../../escape', sslpassword: 'passphrase' }));
  expect(paths().map((path) => statSync(path).mode & 0o077)).toEqual([0, 0, 0, 0]);
  expect(onDisk()).not.toContain('passphrase');
});

test('a source is saved instead of the password', async () => {
  await stagePassword(at('hunter2'));
  await confirmPassword(at('hunter2'));
  const saved = await saveConnection(at('hunter2'), { source: { env: 'PW' } });
  await confirmPassword(at('hunter2'));
  expect(onDisk()).not.toContain('hunter2');
  expect(await passwordsOf(saved, { PW: 'hunter2' })).toEqual(['hunter2']);
  await expect(passwordsOf(saved)).rejects.toThrow('PW is not set');
});

test('a connection is found by name, default name or role, and never guessed', async () => {
  await expect(findConnection()).rejects.toThrow('agentrole login');
  await saveConnection(at('pw'), { name: 'prod' });
  await saveConnection(at('pw'));
  for (const name of [undefined, 'prod', 'agent', 'agent@prod.example.com:5432/shop'])
    expect((await findConnection(name)).name).toBe('prod');
  const staging = at('pw', { host: 'staging.example.com' });
  await expect(saveConnection(staging, { name: 'prod' })).rejects.toThrow('already names');
  await saveConnection(staging);
  for (const name of [undefined, 'agent'])
    await expect(findConnection(name)).rejects.toThrow(/--connection.*staging.*prod/s);
  await expect(findConnection('typo')).rejects.toThrow('No saved connection is called "typo"');
});

test("passwords are forgotten with the role's last database", async () => {
  for (const database of ['shop', 'reports', 'archive']) await saveConnection(at('pw', { database }));
  await forgetConnection(at());
  expect(await listConnections()).toHaveLength(2);
  expect(await savedPasswords(at())).toEqual(['pw']);
  await forgetConnection(at(), { dropped: true });
  expect(onDisk()).toBe('');
});

test.each([
  ['{"version":1,"password":hunter2', 'is damaged'],
  ['null', 'is damaged'],
  ['{"version":2,"password":"hunter2"}', 'newer agentrole'],
])('a file that holds %s is named, not quoted or overwritten', async (text, reason) => {
  const file = await confirmPassword(at('pw'));
  writeFileSync(file, text);
  const error = await confirmPassword(at('new')).catch((thrown) => thrown);
  expect(error.message).toContain(file);
  expect(error.message).toContain(reason);
  expect(error.message).not.toContain('hunter2');
  expect(readFileSync(file, 'utf8')).toBe(text);
});

test('staging fails where the folder cannot be written', async () => {
  writeFileSync(join(configDir(), 'file'), '');
  vi.stubEnv('AGENTROLE_CONFIG_DIR', join(configDir(), 'file'));
  await expect(stagePassword(at('pw'))).rejects.toThrow('Set AGENTROLE_CONFIG_DIR');
});
