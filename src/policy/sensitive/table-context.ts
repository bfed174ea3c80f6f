import { type Column, commentSaysSecret, type Described, holds, nameFacts } from './column-facts.js';
import {
  accounts,
  authentication,
  type Context,
  certificates,
  credentials,
  integration,
  push,
  requests,
  rowCopies,
  sessions,
  settings,
  surelyCredentials,
  tokensById,
  VALUE,
  webhooks,
} from './contexts.js';
import { PEOPLE } from './personal.js';
import { secretName } from './secret-names.js';
import * as v from './secret-words.js';
import { memoised, words } from './words.js';

const FILLER = /^(store|storage|table|data|entity|entry|history|v|value|item|model)$/;
const NOT_SETTINGS = /^(product|variant|poll|question|field|attribute|select|answer|survey|form|shipping|quiz|filter)$/;

/** Picks a context from a table's columns, where its name leaves the matter open. */
type Chooser = (columns: readonly Column[]) => Context | undefined;

const any = (columns: readonly Column[], pattern: RegExp) =>
  columns.some(({ name }) => pattern.test(nameFacts(name).phrase));

/** Talks, classes and visits are sessions too. */
const ifLogins =
  (previous: string): Chooser =>
  (columns) => {
    const login =
      v.AUTH.has(previous) || any(columns, /^(sid|sess|session (key|data)|secret.*)$|\btoken( hash| digest)?$|\bexpir/);
    const stored =
      any(columns, /^(data|payload)$/) ||
      (any(columns, /^(user agent|last (active|seen)( at)?)$/) && any(columns, /^user id$/));
    return login || (stored && /^(|user|web|http|admin)$/.test(previous)) ? sessions : undefined;
  };

const SETTING_NAME =
  /\bkey$|^((setting|option|config|param|parameter|variable) )?name$|^(var|variable|setting|param|property)$/;

const ifKeyed =
  (otherwise?: Context): Chooser =>
  (columns) =>
    any(columns, VALUE) && (columns.length <= 3 || any(columns, SETTING_NAME)) ? settings : otherwise;

const ifCredentials =
  (head: string, certain: boolean): Chooser =>
  (columns) => {
    if (head === 'token' && any(columns, /^(symbol|decimal|contract address|lemma)$/)) return undefined;
    if (head === 'key' && !certain && any(columns, /fingerprint$/)) return undefined;
    const texts = columns.filter((column) => holds(column) === 'text').map((column) => nameFacts(column.name));
    if (texts.some((facts) => facts.secret ?? credentials.secret(facts))) return credentials;
    const textId = columns.some((column) => column.name === 'id' && column.category === 'S');
    if (head === 'token' && textId && any(columns, /\bexpir/)) return tokensById;
    // A table of links between ids holds nothing.
    return certain && texts.some((facts) => facts.head !== 'id') ? surelyCredentials : credentials;
  };

function bySubject(head: string, previous: string): Context | undefined {
  const step = /^(request|grant|device|state|code|method|source|attempt|link)$/.test(head);
  if (v.AUTH.has(head) || (v.AUTH.has(previous) && step))
    return v.PASSWORD.has(previous) ? credentials : authentication;
  if (/^(web)?hook$/.test(head) || (previous === 'webhook' && /^(endpoint|subscription|config|url)$/.test(head)))
    return webhooks;
  if (v.INTEGRATION.has(head) || head === 'service' || (previous === 'data' && head === 'source')) return integration;
  if (v.INTEGRATION.has(previous) && (v.SETTINGS.has(head) || head === 'account')) return integration;
  if (/^(certificate|cert)$/.test(head)) return certificates;
  if (previous === 'push') return push;
  if (head === 'request') return requests;
  return /^(user|account|member|admin|app|application|client)$/.test(head) ? accounts : undefined;
}

function chooser(name: readonly string[]): Chooser | undefined {
  const core = name.slice(0, Math.max(1, name.findLastIndex((word) => !FILLER.test(word)) + 1));
  const head = core.at(-1) ?? '';
  const previous = core.at(-2) ?? '';
  if (head === 'session') return ifLogins(previous);

  if (/^audit(s|ed|logs?)?$/.test(head) || /^(audit|logged)$/.test(previous)) return () => rowCopies;
  if (/^versions?$/.test(head)) return (columns) => (any(columns, /^(item type|table name)$/) ? rowCopies : undefined);

  const subject = bySubject(head, previous);
  const ofSettings =
    v.SETTINGS.has(head) ||
    head === 'kv' ||
    (head === 'key' && name.includes('value')) ||
    (head === 'property' && /^(system|app|application|server)$/.test(previous));
  if (ofSettings && !name.some((word) => NOT_SETTINGS.test(word))) return ifKeyed(subject);

  if (head === 'key' && /^(ssh|gpg|pgp|deploy)$/.test(previous)) return undefined;
  const noun = v.PASSWORD.has(head) || v.SECRET.has(head) || /^(token|key|code|otp|totp)$/.test(head);
  if (noun && secretName(core)) {
    // A nurse has credentials too, and a door has an access code.
    const unclear = /^(credential|code)$/.test(head) && !v.INTEGRATION.has(previous) && previous !== 'api';
    return ifCredentials(head, !unclear);
  }
  if (/^(vault|jwk)$/.test(head) || (core.length === 1 && head === 'key')) return ifCredentials(head, false);
  return subject && (() => subject);
}

const byName = memoised((name) => {
  const all = words(name);
  return { choose: chooser(all), ofPeople: PEOPLE.has(all.at(-1) ?? '') };
});

export function tableContext({ name, columns, comment }: Described): { context?: Context; ofPeople: boolean } {
  // Partitions and shards differ only in a number at the end.
  const { choose, ofPeople } = byName(name.replace(/[\d_]+$/, ''));
  return { context: choose?.(columns) ?? (comment && commentSaysSecret(comment) ? credentials : undefined), ofPeople };
}
