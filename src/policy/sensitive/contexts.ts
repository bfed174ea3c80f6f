import type { NameFacts } from './column-facts.js';
import { TOKEN } from './secret-names.js';
import * as v from './secret-words.js';

/** What a table's name and shape add to the meaning of its columns. */
export interface Context {
  /** Set where the table exists to hold credentials. Unless `certain`, a column must bear that out. */
  readonly purpose?: string;
  readonly certain?: boolean;
  secret(facts: NameFacts): string | undefined;
}

const IN_CONTEXT = 'looks like the credential that this table holds';
const OPAQUE = /^(key|code|hash|digest|hashed|sha|nonce|verifier|seed|sid|jti|ticket|private|encrypted)$/;
const PLAIN =
  /\b(public|pub|publishable|site)\b|\b(foreign|primary|idempotency|cache|sort|partition|lookup|project|event|country|status|error|response|language|locale|currency|zip|postal|region|type) (key|code)/;

const isOpaque = ({ head, phrase }: NameFacts) => OPAQUE.test(head) && !PLAIN.test(phrase);

export const integration: Context = {
  secret: ({ head, phrase }) =>
    v.CONFIGURATION.has(head) || phrase === 'key' ? "is an integration's settings, often with credentials" : undefined,
};

export const webhooks: Context = {
  secret: (facts) =>
    /^((target|callback|endpoint|payload|subscriber|destination) )?url$/.test(facts.phrase)
      ? 'looks like a URL that grants access'
      : integration.secret(facts),
};

export const authentication: Context = {
  secret: (facts) =>
    isOpaque(facts) || /^(value|data|session id)$/.test(facts.phrase) ? IN_CONTEXT : integration.secret(facts),
};

export const credentials: Context = {
  purpose: 'holds credentials',
  secret: (facts) =>
    isOpaque(facts) ||
    (v.CONTENT.has(facts.head) && facts.words.length <= 2 && !PLAIN.test(facts.phrase)) ||
    /^(access|refresh|parent|signature)$/.test(facts.phrase)
      ? IN_CONTEXT
      : undefined,
};

export const surelyCredentials: Context = { ...credentials, certain: true };

/** Where no other column is the credential, a random id is. */
const identified = (purpose: string): Context => ({
  purpose,
  secret: (facts) => (/^(session )?(id|uuid)$/.test(facts.phrase) ? TOKEN : credentials.secret(facts)),
});
export const sessions = identified('holds login sessions');
export const tokensById = identified('holds credentials');

export const VALUE = /\b(value|val)( (text|string|json|encrypted))?$|^(data|json|content)$/;

export const settings: Context = {
  purpose: 'holds key/value settings, which often include credentials',
  secret: ({ phrase }) => (VALUE.test(phrase) ? 'is a setting, which may be a credential' : undefined),
};

const only = (phrases: RegExp, reason: string): Context => ({
  secret: ({ phrase }) => (phrases.test(phrase) ? reason : undefined),
});
export const accounts = only(/^(hash|digest|key)$/, 'looks like a password hash or key');
export const certificates = only(/^key( pem| data)?$/, 'looks like a private key');
export const requests = only(/^key$/, TOKEN);
export const rowCopies = only(
  /^(object|(object |audited )?changes?|(old|new|row) (data|values?|record|row)|record|changed fields?|before|after)$/,
  'holds copies of other rows, with any credentials in them',
);
export const push = only(/^(key|endpoint|subscription)$/, IN_CONTEXT);
