import { inert } from '../report/inert.js';
import { createStyle, type Style } from '../report/style.js';

const line = (text: string) => (text === '' || text.endsWith('\n') ? text : `${text}\n`);

/** A result, as it is. Set `process.exitCode` afterwards: `process.exit` would cut a pipe short. */
export function out(text: string): void {
  process.stdout.write(line(text));
}

/** Progress, notes and errors. */
export function note(text: string): void {
  process.stderr.write(inert(line(text)));
}

/** Node's own test of a terminal knows NO_COLOR and TERM=dumb. */
export function styleOf(stream: NodeJS.WriteStream): Style {
  const { NO_COLOR, FORCE_COLOR = '0' } = process.env;
  const colour = !NO_COLOR && (stream.isTTY ? stream.hasColors() : !['0', 'false'].includes(FORCE_COLOR));
  return createStyle({ colour, width: (stream.isTTY ? stream.columns : Number(process.env.COLUMNS)) || undefined });
}

/** Ends the process, whatever is still open, once all output has been taken. */
export async function exit(code: number): Promise<never> {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  process.exit(code);
}
