// The reasons are fixed words: an entry's own text may hold a password or a token.

import { isRecord } from '../../collections.js';
import { type Address, parseAddress, roleOf } from '../../connection/address.js';
import { isLocal } from '../../connection/tls-mode.js';
import { type HostedMcp, providerAt } from '../../providers/index.js';
import type { Entry } from './profiles.js';

export interface Pinned {
  readonly roles: readonly string[];
  readonly address?: Address;
  /** The provider's hosted URL for this database, if it has one. */
  readonly hosted?: { readonly server: HostedMcp; readonly url: string };
}

/** Each string, and each as `name=value`. */
function textsIn(value: unknown, name = ''): string[] {
  if (typeof value === 'string') return [`${name}=${value}`];
  if (Array.isArray(value)) return [value.flatMap((each) => (typeof each === 'string' ? [each] : [])).join(' ')];
  return isRecord(value) ? Object.entries(value).flatMap(([key, each]) => textsIn(each, key)) : [];
}

const serverOf = (address: Address) =>
  isLocal(address) || address.host === 'host.docker.internal'
    ? `local:${address.port}`
    : providerAt(address).serverName(address);

function logsInAsAnother(text: string, { address, roles }: Pinned): boolean {
  if (!address) return false;
  const isOther = (other: Address) =>
    serverOf(other) === serverOf(address) && other.database === address.database && !roles.includes(roleOf(other));
  const field = (name: string) => new RegExp(`\\b(?:PG|POSTGRES_|DB_)(?:${name})=(\\S+)`).exec(text)?.[1];
  const [host, user = '', port, database] = ['HOST', 'USER', 'PORT', 'DATABASE|DB|NAME'].map(field);
  if (host && isOther({ host, user, port: Number(port ?? 5432), database: database ?? address.database })) return true;
  return (text.match(/postgres(?:ql)?:\/\/[^\s"']+/g) ?? []).some((url) => {
    try {
      return isOther(parseAddress(url));
    } catch {
      return url.includes(address.host);
    }
  });
}

function reasonFor(text: string, pinned: Pinned): string | undefined {
  if (logsInAsAnother(text, pinned)) return 'logs in to the same database as another role';
  if (/\$\{?(env:)?(AGENTROLE_)?DATABASE_URL\b|(^|[ =])DATABASE_URL( |$)/m.test(text))
    return "is given DATABASE_URL, which usually holds an admin's login";
  if (!pinned.hosted) return undefined;
  const { urlPattern, commandPattern, projectParameter: project, isPinned } = pinned.hosted.server;
  const ours = new URL(pinned.hosted.url).searchParams.get(project);
  const [, search] = urlPattern.exec(text) ?? [];
  const query = new URLSearchParams(search);
  const theirs = query.get(project) || /--project-ref[= ](\w+)/.exec(text)?.[1] || ours;
  const reaches = search === undefined ? commandPattern.test(text) : !isPinned(query, pinned.roles);
  return reaches && theirs === ours ? "reaches the same project with your account's rights" : undefined;
}

/** The agent will use whichever server works, so one wider entry undoes the pinned one. */
export const unpinnedEntries = (servers: Entry, pinned: Pinned): { name: string; reason: string }[] =>
  Object.entries(servers).flatMap(([name, entry]) => {
    const reason = reasonFor(textsIn(entry).join('\n'), pinned);
    return reason ? [{ name, reason }] : [];
  });
