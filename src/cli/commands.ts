import type { Command } from 'commander';
import { register as init } from './init.js';
import { register as plan } from './plan.js';

/** In the order of `--help`. Each file imports nothing but commander and ./options.js until its action runs. */
export const COMMANDS: readonly ((program: Command) => void)[] = [init, plan];
