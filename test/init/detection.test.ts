import { expect, test } from 'vitest';
import { useServer } from '../support/postgres.js';
import { project } from './support.js';

const server = useServer();

test('credentials in row histories, second-factor JSON, requests and session ids are kept back', async () => {
  const schema = `
    CREATE TABLE versions (item_type text, event text, object jsonb, object_changes jsonb);
    CREATE TABLE audits (action text, audited_changes text);
    CREATE TABLE package_versions (number text, changes text);
    CREATE TABLE users (tfa jsonb, mfa text);
    CREATE TABLE deletion_requests (key text, idempotency_key text);
    CREATE TABLE sessions (uuid uuid, user_id uuid, last_active timestamptz)`;
  const [role] = (await project(await server.fixture('plain', { schema })).init()).roles;
  expect(role.withheld.map(({ column }) => column.replace('public.', ''))).toEqual([
    'audits.audited_changes',
    'deletion_requests.key',
    'users.tfa',
    'versions.object',
    'versions.object_changes',
  ]);
  expect(role.leftOut).toMatchObject([{ table: 'public.sessions', why: 'hidden' }]);
});

test('a UUID that refers to another row is not personal data', async () => {
  const schema = 'CREATE TABLE fees (tax_id uuid); CREATE TABLE payers (id int, tax_id text)';
  const [role] = (await project(await server.fixture('plain', { schema })).init({ template: 'analyst' })).roles;
  expect(role.withheld.map(({ column }) => column)).toEqual(['public.payers.tax_id']);
});
