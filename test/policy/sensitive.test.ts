import { expect, test } from 'vitest';
import { classify, personalColumns } from '../../src/policy/sensitive.js';

const CATEGORIES = { text: 'S', int4: 'N', bool: 'B', timestamptz: 'D', jsonb: 'U', uuid: 'U', inet: 'I', _text: 'A' };
const list = (text) => text.trim().split(/\s+/);

/** Columns are `name` or `name:type`. */
const describeTable = (name, columns, comment = null, judge = classify) =>
  judge({
    schema: 'public',
    name,
    comment: null,
    columns: list(columns).map((column) => {
      const [columnName, type = 'text'] = column.split(':');
      return { name: columnName, type, category: CATEGORIES[type], comment };
    }),
  });

test('withholds credentials in any table', () => {
  const columns = `password passwordHash PASSWORD_DIGEST pwd hashedpassword userpassword pwhash smtp_pass salt
    api_key apiKey APIKey apikey api_key_hash secretkey privateKeyPem stripe_test_key openAIKey signing_key key_hash
    token:uuid accessToken refreshtoken email_change_token zendesktoken token_v2 client_secret secret_key_base
    otp:int4 pin:int4 totp_seed 2fa_secret backup_codes:_text verification_code code_verifier security_answer
    credentials:jsonb connection_string database_url slack_webhook_url encrypted_notes remember_digest
    smtp_settings:jsonb auth_header session_data cvv`;
  const { secrets } = describeTable('things', columns);
  expect([...secrets.keys()]).toEqual(list(columns).map((column) => column.split(':')[0]));
  expect(secrets.get('passwordHash')).toBe('looks like a password hash');
});

test('keeps lookalikes and ordinary columns', () => {
  const { secrets } = describeTable(
    'things',
    `token_count:int4 input_tokens:int4 password_changed_at:timestamptz has_password:bool secret:bool public_key
    credentialPublicKey ssh_public_key stripe_publishable_key recaptcha_site_key token_type tokenId api_key_id:uuid api_key_prefix
    token_endpoint password_policy secret_name next_page_token idempotency_key cache_key key value code hash
    country_code promo_code commit_hash secretary tokenizer passenger passport keywords monkey compass author
    session_id random_seed shipping spinner credit certificate avatar_url settings:jsonb encrypted_by`,
  );
  expect([...secrets.keys()]).toEqual([]);
});

test.each([
  ['integration_tokens', 'id:int4 provider value', true, ['value']],
  ['integration_tokens', 'id:int4 slack', true, []],
  ['cli_tokens', 'id:int4 sha256 token_prefix', true, ['sha256']],
  ['ApiKey', 'id name hashedKey', true, ['hashedKey']],
  ['sessions', 'id user_id:int4 payload', true, ['id', 'payload']],
  ['oauth_access_tokens', 'id scopes expires_at:timestamptz', true, ['id']],
  ['password_resets', 'email code', true, ['code']],
  ['app_settings', 'key value', true, ['value']],
  ['wp_options', 'option_id:int4 option_name option_value autoload', true, ['option_value']],
  ['sessions', 'id title speaker starts_at:timestamptz', false, []],
  ['tokens', 'id symbol decimals:int4 code', false, []],
  ['token_transfers', 'id tx_hash data', false, []],
  ['project_api_keys', 'project_id:uuid api_key_id:uuid', false, []],
  ['nurse_credentials', 'id issuer title', false, []],
  ['ssh_keys', 'id key fingerprint', false, []],
  ['product_options', 'id name value', false, []],
  ['user_settings', 'user_id:int4 theme locale timezone', false, []],
  ['webhooks', 'id url events headers:jsonb', false, ['url', 'headers']],
  ['integrations', 'id kind config:jsonb', false, ['config']],
  ['invitations', 'id email code country_code', false, ['code']],
])('%s (%s)', (name, columns, skipped, withheld) => {
  const { secretTable, secrets } = describeTable(name, columns);
  expect([secretTable !== undefined, [...secrets.keys()]]).toEqual([skipped, withheld]);
});

test.each([
  ['The API key used for billing', true],
  ['SHA-256 hash of the refresh token', true],
  ['bcrypt, cost 12', true],
  ['Never expose this to clients', true],
  ['Name of the API key', false],
  ['Whether the user has a password', false],
  ['Foreign key to orders', false],
  ['Shown after a password reset', false],
])('the comment %j', (comment, secret) => {
  expect(describeTable('things', 'x', comment).secrets.has('x')).toBe(secret);
});

test('finds personal data, with names and places only in tables of people', () => {
  const anywhere = `email billingEmail phone_number firstname last_name customer_name address_line1 postal_code
    date_of_birth last_sign_in_ip origin:inet ssn passport_number iban`;
  const others =
    'name city picture:bytea avatar_url photo_count:int4 email_verified:bool email_sent_at:timestamptz email_count:int4 file_name address_id tax_code zip_file';
  const expected = list(anywhere).map((column) => column.split(':')[0]);
  expect([...describeTable('orders', `${anywhere} ${others}`, null, personalColumns).keys()]).toEqual(expected);
  expect([...describeTable('customers', others, null, personalColumns).keys()]).toEqual([
    'name',
    'city',
    'picture',
    'avatar_url',
  ]);
});
