import type { RolePolicy } from './policy.js';

export const DEFAULT_ROLE = {
  name: 'agent_reader',
  read: [{ name: { text: 'public.*' }, masks: [], view: false }],
  hide: [],
  withhold: ['secrets'],
  limits: { connections: 10, statementTimeout: 30_000 },
  log: false,
  harden: false,
} as const satisfies RolePolicy;

export const POLICY_FILES = ['agentrole.yaml', 'agentrole.yml'] as const;

export const MAX_POLICY_BYTES = 8 * 1024 * 1024;
export const TOO_LARGE = 'the policy is over the limit of 8 MB. Use patterns such as public.*, or one file per role.';
