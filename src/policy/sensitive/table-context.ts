import { type Column, commentSaysSecret, type NameFacts, nameFacts } from './column-facts.js';
import { secretName, TOKEN } from './secret-names.js';
import * as v from './secret-words.js';

/** What a table's name and shape add to the meaning of its columns. */
export interface Context {
  /** Set where the table exists to hold credentials, provided that it has a column with one. */
  readonly purpose?: string;
  secret(facts: NameFacts, column: Column): string | undefined;
}

const HOLDS = 'holds credentials';
const IN_CONTEXT = 'looks like the credential that this table holds';
const OPAQUE = /^(key|code|hash|digest|hashed|nonce|verifier|seed|signature|sid|jti|ticket|private|encrypted)$/;
const PLAIN_KEY = /\b(public|pub|foreign|primary|idempotency|cache|sort|partition|site|lookup)\b/;

const isContent = ({ words, head }: NameFacts) => v.CONTENT.has(head) && words.length <= 2;
const isOpaque = ({ head, phrase }: NameFacts) =>
  OPAQUE.test(head) &&
  !PLAIN_KEY.test(phrase) &&
  !/\b(country|status|error|language|locale|currency|zip|postal|region|type) code/.test(phrase);

const credentialStore: Context = {
  purpose: HOLDS,
  secret: (facts) =>
    isOpaque(facts) || isContent(facts) || /^(access|refresh)$/.test(facts.phrase) ? IN_CONTEXT : undefined,
};

const sessions: Context = {
  purpose: 'holds login sessions',
  // A random id is usually the cookie itself.
  secret: (facts, column) => (/^(session )?id$/.test(facts.phrase) ? TOKEN : credentialStore.secret(facts, column)),
};

const settings: Context = {
  purpose: 'holds key/value settings, which often include credentials',
  secret: ({ words }) =>
    words.includes('value') || words.includes('val')
      ? v.ABOUT.has(words.at(-1) ?? '')
        ? undefined
        : 'is a setting, which may be a credential'
      : undefined,
};

const authentication: Context = {
  secret: (facts) =>
    isOpaque(facts) || /^(value|data|challenge)$/.test(facts.phrase)
      ? IN_CONTEXT
      : integration.secret(facts, NO_COLUMN),
};

const NO_COLUMN: Column = { name: '', type: '', category: '', comment: null };

const integration: Context = {
  secret: ({ head, phrase }) =>
    v.CONFIGURATION.has(head) || phrase === 'key'
      ? "is an integration's settings, which often include credentials"
      : undefined,
};

const webhooks: Context = {
  secret: (facts, column) =>
    /^(\w+ )?url$/.test(facts.phrase) && !/avatar|icon|image/.test(facts.phrase)
      ? 'looks like a URL that grants access'
      : integration.secret(facts, column),
};

const people: Context = {
  secret: ({ phrase }) =>
    /^(hash|digest)$/.test(phrase)
      ? 'looks like a password hash'
      : phrase === 'auth'
        ? 'may hold credentials'
        : undefined,
};

const push: Context = {
  secret: ({ phrase }) => (/^(auth|auth key|key|endpoint)$/.test(phrase) ? IN_CONTEXT : undefined),
};

export function tableContext(
  name: readonly string[],
  columns: readonly Column[],
  comment: string | null,
): Context | undefined {
  const any = (pattern: RegExp) => columns.some((column) => pattern.test(nameFacts(column.name).phrase));
  const core = name.slice(
    0,
    Math.max(
      1,
      name.findLastIndex((word) => !/^(store|storage|table|data|entity|entry|history|v|value|item|model)$/.test(word)) +
        1,
    ),
  );
  const head = core.at(-1) ?? '';
  const previous = core.at(-2) ?? '';

  if (head === 'session') {
    // Talks, classes and visits are sessions too.
    const login =
      v.AUTH.has(previous) || any(/^(sid|sess|session (key|data)|.*\btoken( hash| digest)?|secret.*)$|\bexpir/);
    const stored =
      core.length <= 2 &&
      /^(|user|web|http|admin)$/.test(previous) &&
      any(/^(data|payload|user agent)$/) &&
      any(/^(data|payload|user id)$/);
    return login || stored ? sessions : undefined;
  }
  if (
    v.SETTINGS.has(head) ||
    v.SETTINGS.has(previous) ||
    (head === 'property' && /^(system|app|application|server)$/.test(previous))
  ) {
    if (
      any(/\b(key|name|var|variable|setting|param|property|id)$/) &&
      any(/\b(value|val)$/) &&
      !name.some((word) =>
        /^(product|variant|poll|question|field|attribute|select|answer|survey|form|shipping)$/.test(word),
      )
    ) {
      if (v.SETTINGS.has(head) && (any(/\b(key|name|var|variable|setting|param|property)$/) || columns.length <= 3))
        return settings;
    }
  }
  if (head === 'token' && any(/^(symbol|decimal|contract address|lemma)$/)) return undefined;
  if (head === 'key' && (v.PUBLIC.has(previous) || /^(ssh|gpg|pgp|deploy|host)$/.test(previous) || any(/fingerprint$/)))
    return undefined;
  const named = secretName(core) !== undefined && !/^(pin|cookie|pass|url|link|authorization)$/.test(head);
  if (named || head === 'vault' || head === 'jwk' || (comment && commentSaysSecret(comment))) return credentialStore;
  if (core.length === 1 && head === 'key') return credentialStore;
  if (v.AUTH.has(head) || (v.AUTH.has(previous) && /^(request|grant|link|device|state|code|method|source)$/.test(head)))
    return authentication;
  if (head === 'webhook' || head === 'hook') return webhooks;
  if (
    v.INTEGRATION.has(head) ||
    head === 'service' ||
    (v.INTEGRATION.has(previous) && v.SETTINGS.has(head)) ||
    (previous === 'data' && head === 'source')
  )
    return integration;
  if (name.includes('push')) return push;
  return /^(user|account|member|admin)$/.test(head) ? people : undefined;
}
