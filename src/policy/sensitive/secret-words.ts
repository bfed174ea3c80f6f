import { vocabulary } from './words.js';

export const PASSWORD = vocabulary('password passwd passphrase passcode pwd pword pw pswd passwort contrasena senha');

export const SECRET = vocabulary(`secret credential cred jwt bearer apikey privkey keypair keystore keyring keytab
  kubeconfig mnemonic htpasswd cvv cvc psk dsn salt pepper ciphertext bcrypt scrypt argon pkcs pfx dek kek`);

/** After a noun, these say how it is stored or which copy it is: `token_digest` is as secret as `token`. */
export const FORM = vocabulary(`hash hashed digest sha md encrypted enc crypt crypted cipher ciphertext value val data
  json blob text string str raw plain plaintext base b hex pem der byte bin binary content old new current previous
  prev next temp tmp bidx iv material body payload v list enciphered sealed`);

/** After a noun, these make the column a fact about it: `token_type`, `password_changed_at`. */
export const ABOUT = vocabulary(`id uuid guid fk ref reference at on date time timestamp ts type kind format count
  total sum length len size limit max min usage used use cost price amount balance rate budget quota name label title
  description comment note status state enabled disabled required expiry expire expires expired expiration ttl lifetime
  lifespan timeout duration age valid validity url uri endpoint path file filename location arn version policy rule
  regex pattern strength complexity algorithm algo alg method mode scheme scope prefix suffix last fingerprint
  thumbprint preview mask masked created updated changed modified rotated revoked sent issued by owner user provider
  source issuer audience subject claim attempt error message template field column attribute param parameter header
  symbol decimal address contract standard supply index position order number num question iteration interval period
  strategy permission role ip email domain host port identifier slug category level flag reason manager store backend
  engine per input output window action event page link behavior protected detection scanning purpose target
  environment namespace display icon logo image color requirement setting option encoding metadata stat breakdown`);

/** Before a noun, these make the column a question or a quantity. */
export const ASKS = vocabulary('has is can num count total max min require requires');

/** Tokens that open nothing: cursors, units of text, coins. */
export const HARMLESS_TOKEN = vocabulary(`page paging pagination continuation cursor sync next idempotency dedup
  concurrency lock fencing input output prompt completion reasoning cached context search stop design color from to
  stream topological base quote native erc nft reward publishable delta`);

export const PUBLIC = vocabulary('public pub publishable');

export const SECRET_KEY = vocabulary(`api private priv secret access auth authentication authorization signing sign
  signature encryption encrypt decryption crypto cipher master root hmac aes rsa dsa ecdsa ed symmetric shared license
  licence activation recovery reset verification confirmation confirm validation invite invitation session otp totp mfa
  tfa factor client consumer app application server service account admin deploy webhook hook ssl tls ca cert
  certificate stream streaming write ingest ingestion integration security login unlock unsubscribe reply backup
  wrapped wrapping pass ssh twofa dkim vapid saml oauth sso push subscription merchant developer live sandbox cookie csrf
  share sharing feed rss registration seed token password pairing transfer bot`);

export const VENDOR =
  vocabulary(`stripe aws gcp azure google openai anthropic sendgrid mailgun mailchimp postmark twilio
  slack github gitlab paypal braintree algolia firebase fcm gcm apns datadog sentry pagerduty recaptcha captcha akismet
  mapbox shopify discord telegram facebook twitter cloudflare hubspot zendesk intercom plaid resend gemini`);

export const SECRET_CODE = vocabulary(`verification verify confirmation confirm activation reset recovery backup scratch
  auth authorization authentication otp totp mfa tfa factor login signin access secret security invite invitation
  twofa device unlock pin pass magic sms pairing claim join password onetime oauth challenge registration validation`);

export const ONE_TIME = vocabulary('otp totp hotp mfa tfa twofa');

export const SECRET_URL = vocabulary(`webhook database db jdbc connection conn redis postgres postgresql mysql mongo
  mongodb amqp broker smtp magic access reset signed presigned invite invitation otpauth otp totp`);

export const SECRET_PASS = vocabulary(
  'smtp imap pop db database ftp sftp user admin proxy auth key mail email ldap bind ssh root http api',
);

/** Columns that hold whatever a table is about. */
export const CONTENT = vocabulary(`value val data payload content blob body json text string raw sess secret
  material pem jwk`);

export const CONFIGURATION = vocabulary(
  'config configuration cfg conf setting option property param parameter extra header',
);

/** Tables whose settings usually include the means of logging in to something else. */
export const INTEGRATION = vocabulary(`integration webhook hook connector connection datasource provider
  destination transport gateway sso saml oidc ldap smtp oauth idp`);

export const SETTINGS = vocabulary('setting config configuration option variable var env envvar parameter param');

export const AUTH = vocabulary(`auth oauth oidc openid sso saml mfa tfa totp otp factor authenticator verification
  reset recovery invite invitation login magic confirmation activation challenge authorization webauthn`);

vocabulary(`key code token session refresh hash user two one time remember me seed phrase answer nonce verifier cookie
  personal site foreign primary cache sort partition history table store vault recover kv environment ticket grant device
  request`);
