import type { Progress } from '../apply/events.js';
import { number } from '../report/phrases.js';
import { targetText } from '../report/target.js';
import { count } from '../words.js';
import { note, styleOf } from './output.js';

const REDRAW_EVERY = 80;
/** A log gets no line for work that is over sooner than this, and one at most this often. */
const LINE_EVERY = 5000;

let drawn = false;
let last: number | undefined;

/** Call it before printing anything while the bar may be on the screen. */
export function clearProgress(): void {
  if (drawn) process.stderr.write('\r\x1b[K');
  drawn = false;
}

function bar(done: number, total: number): string {
  const { width, paint } = styleOf(process.stderr);
  const label = `${done}/${total}`;
  const size = Math.max(0, Math.min(40, width - 2 * String(total).length - 4));
  const filled = Math.round((size * Math.min(done, total)) / Math.max(total, 1));
  return `${paint.green('█'.repeat(filled))}${paint.dim('░'.repeat(size - filled))} ${label}`;
}

function running(done: number, total: number): void {
  const now = performance.now();
  const live = process.stderr.isTTY && process.env.TERM !== 'dumb';
  last ??= now;
  if (now - last < (live ? REDRAW_EVERY : LINE_EVERY)) return;
  last = now;
  if (!live) {
    note(`Ran ${number(done)} of ${count(total, 'statement')}.`);
    return;
  }
  process.stderr.write(`\r${bar(done, total)}\x1b[K`);
  drawn = true;
}

/** The library's `onProgress`. It names the database, then draws a bar on a terminal and sparse lines elsewhere. */
export function onProgress(progress: Progress): void {
  if (progress.kind === 'running') {
    running(progress.done, progress.total);
    return;
  }
  clearProgress();
  if (progress.kind === 'waiting') note(progress.message);
  else note(styleOf(process.stderr).paint.dim(`Connected to ${targetText(progress.target)}.`));
}
