import { setImmediate } from 'node:timers/promises';
import type { Command } from 'commander';
import { Site } from '../connection/site.js';
import type { ConnectionFlags } from './options.js';

/** Begins to log in before the command's own code is loaded, which then happens while the server answers. */
export async function beginLogin(command: Command): Promise<void> {
  const opening = Site.open(command.opts<ConnectionFlags>().db);
  // The command reports it, unless it has a bad policy to report first.
  opening.catch(() => {});
  command.setOptionValue('opening', opening);
  await setImmediate();
  (await import('./short-run.js')).tuneForShortRun();
}
