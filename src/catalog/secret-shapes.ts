// Regular expressions, in Postgres's dialect, for text that is a credential. They run inside the server, so that the
// text never leaves it.

const KEY = '[A-Za-z0-9_-]';

/** Keys that name their issuer, JWTs, private keys, and connection strings with a password. */
export const CREDENTIAL_SHAPES: readonly string[] = [
  `eyJ${KEY}{8,}[.]eyJ${KEY}{8,}[.]${KEY}{8}`,
  '(^|[^A-Za-z0-9])([sr]k_(live|test)_|whsec_|sb_secret_|sbp_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|napi_|shpat_|AIza|SG[.]|sk-(proj-|ant-))' +
    `${KEY}{16}`,
  '(^|[^A-Za-z0-9])(sk-[A-Za-z0-9]{20}|AKIA[0-9A-Z]{16})',
  'PRIVATE KEY-----(\\s|\\\\n)*[A-Za-z0-9+/]{16}',
  `://[^\\s:/@'"]+:(?!(my|your|the)?[_-]?(pass(word|wd)?|PASS(WORD)?|pwd|secret|x+|X+)@)[^\\s/@'"$%{<*[]{3,}@`,
  'hooks[.]slack[.]com/services/T[A-Z0-9]+/B',
];

/** Ways of writing a credential into code, whatever it looks like. */
export const CODE_SHAPES: readonly string[] = [
  `(host|dbname|user)=[^'\\n]*password=[^\\s'"$%|<*]{3}`,
  `Bearer ${KEY}*[0-9][A-Za-z0-9_.-]{16}`,
  `(secret|SECRET|[kK]ey|KEY|[tT]oken|TOKEN|password|PASSWORD)['"]?( +[A-Za-z]+)* *(:=|=>|=|,|:) *['"]([A-Za-z0-9+/=_-]*[A-Za-z][0-9]+[A-Za-z]+[0-9][A-Za-z0-9+/=_-]{16})`,
  `pgp_sym_(en|de)crypt(_bytea)? *[(][^;',]*, *'[^']{4,}' *[,)]`,
];

/** Each shape above contains one of these. Testing for them first spares most databases the cost of compiling it. */
export const SHAPE_HINTS =
  'eyJ|k_live_|k_test_|whsec_|sb_secret_|sbp_|gh[pousr]_|github_pat_|glpat-|xox|napi_|shpat_|AIza|SG[.]|sk-|AKIA|KEY|://|Bearer |secret|SECRET|[kK]ey|[tT]oken|TOKEN|password|PASSWORD|pgp_sym_';
