import { beforeEach, expect, test, vi } from 'vitest';
import { apply, destroy, login, rotate, url } from '../../src/index.js';
import { optionsFor } from '../support/agent.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';

const keychain = vi.hoisted(() => ({ entries: new Map(), readOnly: false }));

// The real one is the developer's own keychain.
vi.mock('@napi-rs/keyring', () => ({
  AsyncEntry: class {
    constructor(_service, account) {
      this.getPassword = async () => keychain.entries.get(account);
      this.deletePassword = async () => keychain.entries.delete(account);
      this.setPassword = async (password) => {
        if (keychain.readOnly) throw new Error('denied');
        keychain.entries.set(account, password);
      };
    }
  },
}));

const server = useServer();
const stored = () => [...keychain.entries.values()];

beforeEach(() => {
  keychain.entries.clear();
  keychain.readOnly = false;
});

async function setUp() {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  return { ...(await optionsFor(db, { read: ['products'], password: { keychain: true } })), env: {} };
}

test('apply stores a password there, rotate replaces it, and destroy removes it', async () => {
  const options = await setUp();
  expect(await apply(options)).toMatchObject({ ok: true, passwords: [{ from: 'the system keychain' }] });
  const [first] = stored();
  expect((await rotate(options)).ok).toBe(true);
  expect(stored()).toEqual([new URL((await url(options)).url).password]);
  expect(stored()).not.toEqual([first]);
  await destroy(options);
  expect(stored()).toEqual([]);
});

test('a password that the keychain refuses is kept in a file, and login can move it there', async () => {
  const options = await setUp();
  keychain.readOnly = true;
  expect(await apply(options)).toMatchObject({ ok: true, passwords: [{ file: expect.any(String) }] });
  keychain.readOnly = false;
  const agentUrl = (await url(options)).url;
  await login({ url: agentUrl, source: { keychain: true } });
  expect(stored()).toEqual([new URL(agentUrl).password]);
});
