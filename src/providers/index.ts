import { neonUrl } from './neon-url.js';
import type { McpUrl, McpUrlInput } from './provider.js';
import { supabaseUrl } from './supabase-url.js';

export { detectProvider, PROVIDER_SETTINGS, providerAt } from './detect.js';
export type { McpUrl, McpUrlInput, Provider, ProviderFacts } from './provider.js';

const BUILDERS = { neon: neonUrl, supabase: supabaseUrl };

export const mcpUrl = (target: 'neon' | 'supabase', input: McpUrlInput): McpUrl => BUILDERS[target](input);
