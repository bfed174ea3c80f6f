import { createReadStream, lstatSync } from 'node:fs';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { didYouMean } from '../suggest.js';
import { DEFAULT_ROLE, MAX_POLICY_BYTES, POLICY_FILES, TOO_LARGE } from './defaults.js';
import { nameProblem, roleNameProblem } from './names.js';
import type { Policy } from './policy.js';
import { PolicyError } from './policy-error.js';

export interface PolicyOptions {
  readonly config?: string;
  readonly cwd?: string;
  readonly role?: string;
  readonly read?: readonly string[];
  readonly hide?: readonly string[];
  readonly rows?: string;
  readonly rls?: string;
}

const refusal = (...messages: string[]) => new PolicyError(messages.map((message) => ({ message })));

/** The policy from `config`, else from the working folder's file, else from the flags, else the default. */
export async function loadPolicy(options: PolicyOptions): Promise<Policy> {
  const cwd = options.cwd ?? process.cwd();
  const file = options.config ?? findFile(cwd);
  if (file === undefined) return fromFlags(options);
  const text = await readText(cwd, file);
  refuseFlags(options, file);
  const { parsePolicy } = await import('./parse.js');
  // A login that is under way gets its turn.
  await setImmediate();
  const policy = await parsePolicy(text, file);
  if (options.role === undefined) return policy;
  const roles = policy.roles.filter((role) => role.name === options.role);
  if (roles.length > 0) return { ...policy, roles };
  const names = policy.roles.map((role) => role.name);
  const hint = didYouMean(options.role, names) || ` It has ${names.join(', ')}.`;
  throw refusal(`--role: ${file} has no role "${options.role}".${hint}`);
}

function findFile(cwd: string): string | undefined {
  // A broken link counts, or the default policy would silently take its place.
  const found = POLICY_FILES.filter((name) => lstatSync(resolve(cwd, name), { throwIfNoEntry: false }));
  if (found.length < 2) return found[0];
  throw refusal('Both agentrole.yaml and agentrole.yml are here. Remove one, or choose with --config.');
}

const UNREADABLE: Record<string, string> = {
  ENOENT: 'there is no such file. Check --config, or write one with agentrole init.',
  EISDIR: 'it is a folder. Give --config the file itself.',
  EACCES: 'permission denied.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8.',
};

async function readText(cwd: string, file: string): Promise<string> {
  let reason = TOO_LARGE;
  try {
    // A bounded stream, since a pipe has no size to check first.
    const bytes = await buffer(createReadStream(resolve(cwd, file), { end: MAX_POLICY_BYTES }));
    if (bytes.length <= MAX_POLICY_BYTES) return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    reason = UNREADABLE[code] ?? message;
  }
  throw refusal(`Cannot read the policy ${file}: ${reason}`);
}

function refuseFlags(options: PolicyOptions, file: string): void {
  const given = (['read', 'hide', 'rows', 'rls'] as const).filter((flag) => [options[flag] ?? []].flat().length > 0);
  if (given.length === 0) return;
  throw refusal(
    ...given.map((flag) => `--${flag} cannot be combined with ${file}. Drop the flag and set "${flag}" in the file.`),
  );
}

function fromFlags({ role = DEFAULT_ROLE.name, read = [], hide = [], ...options }: PolicyOptions): Policy {
  const rows = options.rows?.toLowerCase();
  const rls = options.rls?.toLowerCase() ?? 'auto';
  const problems = [
    ['role', roleNameProblem(role)],
    ...read.map((name) => ['read', nameProblem(name, 'read')]),
    ...hide.map((name) => ['hide', nameProblem(name, 'hide')]),
    ['rows', (rows ?? 'all') === 'all' ? undefined : 'takes only "all". A condition goes in the policy file.'],
    ['rls', rls === 'auto' || rls === 'all' ? undefined : 'takes "auto" or "all".'],
  ].flatMap(([flag, problem]) => (problem ? [`--${flag}: ${problem}`] : []));
  if (problems.length > 0) throw refusal(...problems);
  const rules = read.length > 0 ? read.map((text) => ({ name: { text }, masks: [], view: false })) : DEFAULT_ROLE.read;
  return {
    origin: read.length > 0 ? 'flags' : 'default',
    rls: rls === 'all' ? 'all' : 'auto',
    roles: [
      {
        ...DEFAULT_ROLE,
        name: role,
        read: rules.map((rule) => (rows ? { ...rule, rows: 'all' } : rule)),
        hide: hide.map((text) => ({ name: { text }, optional: false })),
      },
    ],
    accept: [],
  };
}
