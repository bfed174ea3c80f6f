import * as v from './secret-words.js';

const has = (list: ReadonlySet<string>, words: readonly string[]) => words.some((word) => list.has(word));

/** The words with those that only say how the thing is stored taken off the end. */
export function stem(words: readonly string[]): readonly string[] {
  return words.slice(0, Math.max(1, words.findLastIndex((word) => !v.FORM.has(word)) + 1));
}

const isHashed = (words: readonly string[]) => words.some((word) => /^(hash|hashed|digest|crypted)$/.test(word));

export const SHORT_CODE = 'looks like a one-time code or PIN';
export const TOKEN = 'looks like a token';

/** Whether the word at `n` names a credential, given those before it. */
function credentialAt(words: readonly string[], n: number): string | undefined {
  const word = words[n] ?? '';
  const previous = words[n - 1] ?? '';
  const last = n === stem(words).length - 1;
  if (v.PASSWORD.has(word) || (word === 'pass' && last && (n === 0 || v.SECRET_PASS.has(previous)))) {
    return isHashed(words) ? 'looks like a password hash' : 'looks like a password';
  }
  if (word === 'cvv' || word === 'cvc') return SHORT_CODE;
  if (word === 'dsn') return 'looks like a connection string';
  if (v.SECRET.has(word)) return 'looks like a secret';
  // A bare `page_token` may be a social page's access token.
  if (word === 'token') return v.HARMLESS_TOKEN.has(previous) && (previous !== 'page' || n > 1) ? undefined : TOKEN;
  if (word === 'key') {
    const before = words.slice(0, n);
    if (has(v.PUBLIC, before) || previous === 'site') return undefined;
    const qualified = v.SECRET_KEY.has(previous) || has(v.VENDOR, before) || before.includes('private');
    return qualified || (isHashed(words) && words.length === 2) ? 'looks like a key' : undefined;
  }
  if (word === 'code') {
    const oneTime = previous === 'time' && words[n - 2] === 'one';
    if (words[n + 1] === 'verifier') return 'looks like a secret';
    return last && (v.SECRET_CODE.has(previous) || oneTime || previous === 'hashed') ? SHORT_CODE : undefined;
  }
  if (!last) return undefined;
  if (word === 'otp' || word === 'totp' || word === 'hotp') return SHORT_CODE;
  if (word === 'pin') return /^(map|location|gpio|io|chip)$/.test(previous) ? undefined : SHORT_CODE;
  if (/^(seed|phrase|recover|recovery)$/.test(word)) {
    return v.ONE_TIME.has(previous) || /^(seed|recovery|wallet|pass|factor|backup)$/.test(previous)
      ? 'looks like a secret'
      : undefined;
  }
  if (word === 'answer') return /^(security|recovery|challenge)$/.test(previous) ? 'looks like a secret' : undefined;
  if (word === 'authorization' || word === 'cookie')
    return n === 0 || v.AUTH.has(previous) || /^(session|http)$/.test(previous) ? TOKEN : undefined;
  return undefined;
}

const PHRASES: readonly (readonly [RegExp, string])[] = [
  [/\b(connection|conn) (string|str|info)$|^conninfo$/, 'looks like a connection string'],
  [
    /\b(auth|authorization|authentication) (header|data|blob|config|param|json|payload|hash|info|detail|string|value)s?$/,
    'may hold credentials',
  ],
  [
    /\b(basic|http|proxy|key) auth$|^auth$|\b(custom|extra|http|request) header$|\bservice account( json| file)?$|\bprivate (pem|jwk)$/,
    'may hold credentials',
  ],
  [
    /\b(session (data|hash)|(remember|reset|activation|confirmation|verification|recovery|login|invite|invitation) (digest|hash|nonce))$/,
    TOKEN,
  ],
  [/\b(env|environment) (var|variable)$/, 'may hold credentials'],
];

/** Why a column with these words would be a credential in any table. */
export function secretName(words: readonly string[]): string | undefined {
  if (v.ASKS.has(words[0] ?? '')) return undefined;
  const core = stem(words);
  if (has(v.PUBLIC, core.slice(-2)) && core.slice(-2).includes('key')) return undefined;
  const about = core.findLastIndex((word) => v.ABOUT.has(word));
  for (let n = words.length - 1; n > about; n--) {
    const reason = credentialAt(words, n);
    if (reason) return reason;
  }
  const phrase = words.join(' ');
  const reason = PHRASES.find(([pattern]) => pattern.test(phrase))?.[1];
  if (reason) return reason;
  const [head = '', previous = ''] = core.toReversed();
  if (/^(url|uri|link)$/.test(head) && v.SECRET_URL.has(previous)) return 'looks like a URL that grants access';
  const configures = v.INTEGRATION.has(previous) || v.VENDOR.has(previous) || previous === 'auth';
  if (configures && /^(config|configuration|setting|option)$/.test(head)) return 'may hold credentials';
  // What the application took the trouble to encrypt is secret, whatever it is called.
  const encrypted = words.some((word) => /^(encrypted|crypted|ciphertext)$/.test(word)) || words.at(-1) === 'enc';
  const factAbout = /^(at|by|id|type|version|size|algorithm|method|status|count)$/.test(head);
  return encrypted && words.length > 1 && !factAbout ? 'is stored encrypted' : undefined;
}
