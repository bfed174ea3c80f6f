import type { Command } from 'commander';
import { register as apply } from './apply.js';
import { register as audit } from './audit.js';
import { register as check } from './check.js';
import { register as destroy } from './destroy.js';
import { register as detach } from './detach.js';
import { register as disable } from './disable.js';
import { register as enable } from './enable.js';
import { register as init } from './init.js';
import { register as log } from './log.js';
import { register as login } from './login.js';
import { register as plan } from './plan.js';
import { register as rotate } from './rotate.js';
import { register as serve } from './serve.js';
import { register as url } from './url.js';

/** In the order of `--help`. Each file imports nothing but commander and ./options.js until its action runs. */
export const COMMANDS: readonly ((program: Command) => void)[] = [
  init,
  plan,
  apply,
  url,
  check,
  audit,
  rotate,
  disable,
  enable,
  detach,
  destroy,
  login,
  serve,
  log,
];
