import { azure } from './azure.js';
import { cloudsql } from './cloudsql.js';
import { neon } from './neon.js';
import { postgres } from './postgres.js';
import type { Endpoint, Provider, ProviderFacts } from './provider.js';
import { rds } from './rds.js';
import { supabase } from './supabase.js';

// Neon comes last: taking another server for it, on the word of a restored role, would send a password in plaintext.
const PLATFORMS: readonly Provider[] = [rds, cloudsql, azure, supabase, neon];

export const PROVIDER_SETTINGS: readonly string[] = PLATFORMS.flatMap((provider) => provider.settings);

const owner = ({ host, user }: Endpoint) =>
  PLATFORMS.find((provider) => provider.owns({ host: host.toLowerCase().replace(/\.$/, ''), user }));

/** What can be told before logging in. */
export const providerAt = (endpoint: Endpoint): Provider => owner(endpoint) ?? postgres;

export function detectProvider({ host, roles, settings }: ProviderFacts): Provider {
  return (
    (host === undefined ? undefined : owner({ host })) ??
    PLATFORMS.find((provider) => provider.settings.some((name) => settings[name])) ??
    PLATFORMS.find((provider) => provider.signatureRoles.every((name) => roles.has(name))) ??
    postgres
  );
}
