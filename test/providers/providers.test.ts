import { describe, expect, test } from 'vitest';
import { parseAddress } from '../../src/connection/address.js';
import { detectProvider, HOSTED } from '../../src/providers/index.js';

const REF = 'abcdefghijklmnopqrst';
const detect = ({ roles = [], ...rest }) => detectProvider({ settings: {}, roles: new Set(roles), ...rest });

test.each([
  [{ host: 'ep-a.eu-central-1.aws.neon.tech' }, 'neon'],
  [{ host: 'neon.tech.example.com' }, 'postgres'],
  [{ settings: { 'neon.project_id': 'p' }, roles: ['rds_superuser'] }, 'neon'],
  [{ host: 'a.b.eu-west-1.rds.amazonaws.com', roles: ['neon_superuser'] }, 'rds'],
  [{ roles: ['supabase_admin', 'authenticator', 'neon_superuser'] }, 'supabase'],
  [{ roles: ['authenticator'] }, 'postgres'],
  [{ roles: ['cloudsqlsuperuser'] }, 'cloudsql'],
  [{ roles: ['azure_pg_admin'] }, 'azure'],
])('%j is %s', (facts, id) => {
  expect(detect(facts).id).toBe(id);
  expect(detect(facts).plaintextPasswords).toBe(id === 'neon');
});

test.each([
  [['neon_superuser'], ['neon_service', 'cloud_admin'], 'neondb_owner'],
  [['supabase_admin', 'authenticator'], ['anon', 'supabase_read_only_user', 'cli_login_postgres'], 'anon_reports'],
  [['rds_superuser'], ['rdsadmin', 'rds_iam'], 'master'],
])("with %j, the platform's roles are told from the user's", (roles, theirs, own) => {
  const { isPlatformRole } = detect({ roles });
  expect([...theirs, 'pg_monitor', own, 'agent_reader'].filter(isPlatformRole)).toEqual([...theirs, 'pg_monitor']);
});

describe('Neon', () => {
  const neon = (input = {}) =>
    HOSTED.neon.url({ role: 'agent', settings: { 'neon.project_id': 'quiet-river-1' }, ...input });

  test('is pinned to the role, and says what it cannot pin', () => {
    const { url, notes } = neon();
    expect(url).toBe(
      'https://mcp.neon.tech/mcp?readonly=true&projectId=quiet-river-1&category=querying&roleName=agent',
    );
    expect(notes.join('\n')).toMatch(/cannot pin a branch.*SELECT \*/s);
  });

  test('takes other categories when told to', () => {
    const { url, notes } = neon({ categories: ['querying, Schema', 'querying'], unpinned: true });
    expect(new URL(url).searchParams.getAll('category')).toEqual(['querying', 'schema']);
    expect(notes[0]).toContain('Not pinned: "schema"');
  });

  test.each([
    [{ role: 'my-agent' }, 'cannot be pinned'],
    [{ role: 'neon_superuser' }, "Neon's own"],
    [{ settings: {} }, 'Add --project-id'],
    [{ projectId: '' }, 'not valid'],
    [{ projectId: 'ep-cool-sky-1', settings: {} }, 'not valid'],
    [{ projectId: 'a&roleName=owner', settings: {} }, 'not valid'],
    [{ projectId: 'another-2' }, 'belongs to quiet-river-1'],
    [{ categories: ['quering'] }, 'Did you mean "querying"'],
    [{ categories: [','] }, 'is empty'],
    [{ categories: ['schema'] }, '--unpinned'],
    [{ features: ['docs'] }, 'for Supabase'],
  ])('refuses %j', (input, reason) => {
    expect(() => neon(input)).toThrow(reason);
  });
});

describe('Supabase', () => {
  const supabase = (login, input = {}) =>
    HOSTED.supabase.url({
      role: 'agent',
      settings: {},
      address: login && parseAddress(`postgres://${login}/postgres`),
      ...input,
    });
  const hosted = `https://mcp.supabase.com/mcp?project_ref=${REF}&read_only=true&features=docs`;
  const local = 'http://127.0.0.1:54321/mcp?read_only=true&features=docs';

  test.each([
    [`postgres@db.${REF}.supabase.co`, {}, hosted],
    [`postgres.${REF}@aws-1-eu-west-2.pooler.supabase.com:6543`, {}, hosted],
    [undefined, { projectRef: REF }, hosted],
    ['postgres@127.0.0.1:54322', {}, local],
    ['postgres.pooler-dev@127.0.0.1:54329', {}, local],
    ['postgres@127.0.0.1:54322', { projectRef: REF }, hosted],
    [undefined, { projectRef: REF, features: ['docs', 'database'], unpinned: true }, `${hosted},database`],
  ])('from %s with %j', (login, input, url) => {
    expect(supabase(login, input)).toMatchObject({
      url,
      alone: expect.stringContaining('agentrole serve'),
    });
  });

  test.each([
    [{}, 'Add --project-ref'],
    [{ projectRef: 'short' }, 'not valid'],
    [{ projectRef: REF, features: ['database'] }, 'bypasses row security'],
    [{ projectRef: REF, features: ['constructor'], unpinned: true }, 'no group'],
  ])('refuses %j', (input, reason) => {
    expect(() => supabase('postgres@db.example.com', input)).toThrow(reason);
  });
});
