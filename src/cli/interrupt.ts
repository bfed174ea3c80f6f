import type { Progress } from '../apply/events.js';
import { AgentroleError } from '../errors.js';
import { exit, note } from './output.js';
import { clearProgress, onProgress } from './progress.js';

export interface Controls {
  readonly signal: AbortSignal;
  readonly onProgress: (progress: Progress) => void;
}

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
/** How long a server that does not answer may delay the exit. */
const GRACE = 5000;
/** `npm run` passes on a Ctrl-C that the terminal has sent us too. */
const ECHO = 300;

/** Runs a library call with progress on stderr. Ctrl-C and SIGTERM abort it, and a second one exits at once. */
export async function interruptibly<Result>(
  work: (controls: Controls) => Promise<Result>,
  { changes = false } = {},
): Promise<Result> {
  const controller = new AbortController();
  let connected = false;
  let firstAt = 0;
  let timer: NodeJS.Timeout | undefined;
  const leave = () => {
    const unsure = 'The server may have committed part of the work. Run the command again to finish.';
    note(`Interrupted. ${changes && connected ? unsure : 'Nothing was changed.'}`);
    void exit(1);
  };
  const interrupt = () => {
    clearProgress();
    if (controller.signal.aborted) return performance.now() - firstAt > ECHO ? leave() : undefined;
    firstAt = performance.now();
    controller.abort();
    timer = setTimeout(leave, changes && connected ? GRACE : ECHO);
  };

  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return await work({
      signal: controller.signal,
      onProgress(progress) {
        connected = true;
        onProgress(progress);
      },
    });
  } catch (error) {
    // Only a change has more to say than the cancelled query's own error.
    if (controller.signal.aborted && !changes) throw new AgentroleError('Interrupted. Nothing was changed.');
    throw error;
  } finally {
    clearTimeout(timer);
    clearProgress();
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}
