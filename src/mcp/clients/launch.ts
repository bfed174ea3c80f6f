import { existsSync } from 'node:fs';
import { createRequire as requireFrom } from 'node:module';
import { delimiter, dirname, join } from 'node:path';
import type { Env } from '../../connection/address.js';
import { configDir } from '../../connection/store.js';
import type { ClientProfile } from './profiles.js';

/** How a client starts agentrole. */
export interface Launch {
  readonly command: string;
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly notes: readonly string[];
}

const DEPENDENCY = 'node_modules/agentrole/dist/cli.cjs';

/** The user's file stays on this machine, and a desktop app has neither the shell's PATH nor its variables. */
export function userLaunch(env: Env): Launch {
  const moved = {
    ...((env.AGENTROLE_CONFIG_DIR || env.XDG_CONFIG_HOME) && { AGENTROLE_CONFIG_DIR: configDir(env) }),
    ...(env.AGENTROLE_LOG_FILE && { AGENTROLE_LOG_FILE: env.AGENTROLE_LOG_FILE }),
  };
  return {
    command: process.execPath,
    args: [join(dirname(requireFrom(import.meta.url).resolve('agentrole/package.json')), 'dist', 'cli.cjs')],
    env: Object.keys(moved).length > 0 ? moved : undefined,
    notes: ['The entry names this Node.js and this agentrole by their paths. Run this again if either moves.'],
  };
}

/** A project's file is committed, so it holds no path of this machine. */
export function projectLaunch({ label, projectFolder }: ClientProfile, cwd: string, env: Env): Launch {
  const notes = ['Each teammate saves the connection once, with agentrole login.'];
  if (env.AGENTROLE_CONFIG_DIR)
    notes.push(`AGENTROLE_CONFIG_DIR is set here. ${label} must pass it on too, or add --scope user, which does.`);
  if (existsSync(join(cwd, DEPENDENCY)))
    return { command: 'node', args: [projectFolder ? `${projectFolder}/${DEPENDENCY}` : DEPENDENCY], notes };
  const onPath = (env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, 'agentrole')));
  notes.push(
    onPath
      ? `If ${label} cannot find agentrole on its PATH, add --scope user, which names it by its path.`
      : 'agentrole is not on PATH, so this entry will not start. Install it globally, or add --scope user.',
  );
  return { command: 'agentrole', args: [], notes };
}
