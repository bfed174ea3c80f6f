import type { Target } from '../plan/plan.js';
import { ident, printable } from '../quote.js';

/** "shop on db.example.com:5432". */
export function placeText({ database, host, port }: Target): string {
  const server = host?.includes(':') ? `[${host}]` : host;
  return printable(`${ident(database)}${server ? ` on ${server}:${port}` : ''}`);
}

export function serverText({ provider, version }: Target): string {
  return /^postgres/i.test(provider) ? `PostgreSQL ${version}` : `${provider}, PostgreSQL ${version}`;
}

export const targetText = (target: Target): string =>
  `${placeText(target)} as ${ident(target.user)} (${serverText(target)})`;
