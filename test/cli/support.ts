import { readFileSync } from 'node:fs';
import type { Fixture } from '../fixtures/fixture.js';
import { type CliOptions, cli, folderWith, startCli } from '../support/cli.js';

export const POLICY = readFileSync(new URL('../../examples/support-desk/agentrole.yaml', import.meta.url), 'utf8');

/** A project folder with this policy, or with `null` none, whose commands run against the fixture. */
export function project(db: Fixture, policy: string | null = POLICY) {
  const cwd = folderWith(policy === null ? {} : { 'agentrole.yaml': policy });
  const options = (env: CliOptions['env']) => ({ cwd, env: { DATABASE_URL: db.url, COLUMNS: undefined, ...env } });
  return {
    cwd,
    run: (line: string, env?: CliOptions['env']) => cli(line.split(' '), options(env)),
    start: (line: string, env?: CliOptions['env']) => startCli(line.split(' '), options(env)),
  };
}

export const roleExists = async (db: Fixture, name = 'support_agent') =>
  (await db.superuser(`SELECT FROM pg_roles WHERE rolname = '${name}'`)).length === 1;

export const DEFINER = `CREATE FUNCTION peek(a integer, b text) RETURNS text LANGUAGE sql SECURITY DEFINER AS 'SELECT min(token) FROM integration_tokens'`;
