import { expect, test, vi } from 'vitest';
import { generatePassword, storeInKeychain, suppliedPassword } from '../../src/connection/password.js';

// The real one is the developer's own keychain.
vi.mock('@napi-rs/keyring', () => {
  const entries = new Map();
  return {
    AsyncEntry: class {
      constructor(_service, account) {
        if (account.startsWith('locked')) throw new Error('the keychain is locked');
        this.getPassword = async () => entries.get(account) ?? null;
        this.setPassword = async (password) => void entries.set(account, password);
      }
    },
  };
});

const role = (password?) => ({ name: 'support-agent', password });
const node = (script, ...args) => role({ command: [process.execPath, '-e', script, ...args] });

test("the policy's source, then the role's variable, then the shared one", async () => {
  const env = { OWN: 'first\r\n', AGENTROLE_PASSWORD_SUPPORT_AGENT: 'second', AGENTROLE_PASSWORD: ' third ' };
  expect(await suppliedPassword(role({ env: 'OWN' }), 1, env)).toEqual({ password: 'first', from: 'OWN' });
  expect((await suppliedPassword(role(), 2, env)).password).toBe('second');
  expect((await suppliedPassword({ name: 'other' }, 1, env)).password).toBe(' third ');
  expect(await suppliedPassword(role(), 1, {})).toBeUndefined();
});

test('a variable that could be meant for either of two roles is refused', async () => {
  const names = ['support-agent', 'support_agent'];
  await expect(suppliedPassword(role(), names, { AGENTROLE_PASSWORD_SUPPORT_AGENT: 'x' })).rejects.toThrow(
    'could be meant',
  );
  await expect(suppliedPassword(role(), 2, { AGENTROLE_PASSWORD: 'x' })).rejects.toThrow(
    'AGENTROLE_PASSWORD_SUPPORT_AGENT',
  );
  expect(await suppliedPassword(role(), names, {})).toBeUndefined();
});

test.each([
  [undefined, 'is not set'],
  ['', 'is empty'],
  ['one\ntwo', 'several lines'],
  ['x'.repeat(1001), 'longer than'],
  ['SCRAM-SHA-256$4096:abc', 'is a hash'],
  ['\ufb01\u{1f511}', 'do not agree'],
])('a named variable is an error, not a fallback (%#)', async (PW, reason) => {
  await expect(suppliedPassword(role({ env: 'PW' }), 1, { PW, AGENTROLE_PASSWORD: 'fallback' })).rejects.toThrow(
    reason,
  );
});

test('a command gets its arguments with no shell in between', async () => {
  expect((await suppliedPassword(node('console.log(process.argv[1])', '$HOME; `id` *'), 1)).password).toBe(
    '$HOME; `id` *',
  );
});

test("a failing command's output and arguments are not shown", async () => {
  const failing = node('console.log("hunter2"); console.error("hunter2"); process.exit(3)');
  await expect(suppliedPassword(failing, 1)).rejects.toThrow('exited with status 3');
  await expect(suppliedPassword(failing, 1)).rejects.not.toThrow('hunter2');
  await expect(suppliedPassword(role({ command: ['/nonexistent'] }), 1)).rejects.toThrow('was not found');
});

test('the keychain keeps one password per server and role', async () => {
  const admin = { host: 'db.example.com', port: 5432, database: 'shop', user: 'admin' };
  const fromKeychain = (server, name = 'agent') =>
    suppliedPassword({ name, password: { keychain: true } }, 1, {}, server);
  expect(await fromKeychain(admin)).toBeUndefined();
  await storeInKeychain('agent', 'pw', admin);
  expect((await fromKeychain({ ...admin, user: 'agent', database: 'reports' })).password).toBe('pw');
  expect(await fromKeychain({ ...admin, port: 5433 })).toBeUndefined();
  await expect(fromKeychain(admin, 'locked')).rejects.toThrow('Cannot use the system keychain');
});

test('a generated password is 32 random bytes that need no escaping', () => {
  expect(generatePassword()).toMatch(/^[\w-]{43}$/);
  expect(generatePassword()).not.toBe(generatePassword());
});
