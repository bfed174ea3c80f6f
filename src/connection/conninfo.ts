// libpq's grammar, which is not WHATWG's: `#`, `?` and `+` are ordinary in a password, and the host may be empty.
// No message here quotes the text, since a badly escaped password can end up in any part of it.

import { AgentroleError } from '../errors.js';

export type Parameters = Record<string, string | undefined>;

const ESCAPING = 'In a password, write @ as %40, / as %2F, ? as %3F and % as %25.';

const SCHEME = /^(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?:\/\//i;
const URL_PARTS = /^(?:([^@/]*(?:@[^@/?]*)*)@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s;
const HOST_PORT = /^(?:\[([^\]]+)\]|([^:[\]]*))(?::(\d*))?$/;
const KEYWORD = /\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|(?!')((?:[^\s\\]|\\.)*))/gsy;

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new AgentroleError(`The connection URL has a % that starts no valid escape. ${ESCAPING}`);
  }
}

function splitOnce(text: string, separator: string): [string, string | undefined] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, undefined] : [text.slice(0, at), text.slice(at + 1)];
}

function parseUrl(rest: string): Parameters {
  const [, userinfo = '', authority = '', path = '', query = ''] = URL_PARTS.exec(rest) ?? [];
  const endpoints = authority.split(',').map((part) => HOST_PORT.exec(part));
  if (path.includes('@') || endpoints.includes(null)) {
    throw new AgentroleError(`Cannot tell the connection URL's host, port and database apart. ${ESCAPING}`);
  }
  const [user, password = ''] = splitOnce(userinfo, ':');
  const parts = {
    user,
    password,
    host: endpoints.map((match) => match?.[1] ?? match?.[2]).join(','),
    port: endpoints.map((match) => match?.[3]).join(','),
    dbname: path,
  };
  const parameters: Parameters = {};
  for (const [key, value] of Object.entries(parts)) if (value) parameters[key] = decode(value);
  for (const pair of query.split('&').filter(Boolean)) {
    const [key, value] = splitOnce(pair, '=');
    if (value === undefined || key.includes('@')) {
      throw new AgentroleError(`The connection URL has a parameter that is not NAME=VALUE. ${ESCAPING}`);
    }
    parameters[decode(key)] = decode(value);
  }
  return parameters;
}

/** A URL or `key=value` pairs, also as consoles hand them out: in quotes, or after the word `psql`. */
export function parseConninfo(input: string): Parameters {
  const text = input.trim().replace(/^(?:psql\s+)?(['"]?)(.*)\1$/s, '$2');
  if (SCHEME.test(text)) return parseUrl(text.replace(SCHEME, ''));
  const pairs = [...text.matchAll(KEYWORD)];
  const whole = pairs.map(([match]) => match).join('') === text;
  const parameters = Object.fromEntries(
    pairs.map(([, key, quoted, bare]) => [key, (quoted ?? bare ?? '').replace(/\\(.)/gs, '$1')]),
  );
  if (!whole || !['host', 'hostaddr', 'dbname', 'service', 'user', 'port'].some((key) => key in parameters)) {
    throw new AgentroleError('That is not a Postgres connection URL. Write postgresql://USER:PASSWORD@HOST/DATABASE.');
  }
  return parameters;
}
