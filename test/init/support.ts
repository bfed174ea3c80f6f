import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { init } from '../../src/commands/init.js';
import { apply, check } from '../../src/index.js';
import { asAgent, outcome } from '../support/agent.js';
import { PASSWORD } from '../support/sql.js';

/** A working folder and a database, and the commands run on them. */
export function project(db, text?: string) {
  const cwd = mkdtempSync(join(tmpdir(), 'agentrole-init-'));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  const file = join(cwd, 'agentrole.yaml');
  if (text !== undefined) writeFileSync(file, text);
  const options = { db: db.url, cwd, env: { AGENTROLE_PASSWORD: PASSWORD } };
  const read = () => readFileSync(file, 'utf8');
  return {
    cwd,
    file,
    read,
    /** Without the record of tables seen. */
    body: () => read().replace(/(\r\n|\r|\n)# For init --update[\s\S]*/, ''),
    edit: (change) => writeFileSync(file, change(read())),
    init: (more = {}) => init({ ...options, ...more }),
    update: (more = {}) => init({ ...options, update: true, ...more }),
    async apply() {
      expect((await apply(options)).ok).toBe(true);
      expect((await check(options)).ok).toBe(true);
    },
    rows: (sql) => asAgent(db, sql, 'agent_reader'),
    tries: (sql) => outcome(asAgent(db, sql, 'agent_reader')),
  };
}
