import { type ServeOptions, serve } from '../../commands/serve.js';
import { exit, note } from '../output.js';

export async function run(flags: ServeOptions): Promise<void> {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => stop.abort());
  await serve({ ...flags, signal: stop.signal, onNote: note });
  // An attempt to connect may still be under way.
  await exit(0);
}
