import { setFlagsFromString } from 'node:v8';

/**
 * Node 20 optimises code that a command will not run for much longer, and on two cores the threads that do so hold up
 * the command. This has it wait until code is several times hotter. Later versions have no such flag.
 */
export function tuneForShortRun(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1000000');
}
