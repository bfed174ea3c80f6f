import { neonMcp } from './neon-url.js';
import type { McpUrlInput } from './provider.js';
import { supabaseMcp } from './supabase-url.js';

export { detectProvider, PROVIDER_SETTINGS, providerAt } from './detect.js';
export type { HostedMcp, McpUrlInput, Provider } from './provider.js';

export const HOSTED = { neon: neonMcp, supabase: supabaseMcp };

export type HostedKind = keyof typeof HOSTED;

/** The platform whose project an option names. */
export const impliedKind = (options: Partial<McpUrlInput>): HostedKind | undefined =>
  (Object.keys(HOSTED) as HostedKind[]).find((kind) => options[HOSTED[kind].projectOption] !== undefined);
