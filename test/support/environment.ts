import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach } from 'vitest';

// No test may reach the developer's own database or saved passwords.
for (const name of Object.keys(process.env)) {
  if (/^(CI$|DATABASE_URL$|AGENTROLE_|PG(?!_BIN$))/.test(name)) delete process.env[name];
}

const root = mkdtempSync(join(tmpdir(), 'agentrole-config-'));

function freshConfigDir() {
  process.env.AGENTROLE_CONFIG_DIR = mkdtempSync(join(root, 'test-'));
}

freshConfigDir();
beforeEach(freshConfigDir);
afterAll(() => rmSync(root, { recursive: true, force: true }));
