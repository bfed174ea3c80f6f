import { createReadStream } from 'node:fs';
import { advance, type LogEntry, linesOf, parseEntry, START } from './entry.js';

export interface Verification {
  /** Stands for every complete line so far. Keep it where the agent cannot write. */
  readonly head: string;
  /** Where the chain first fails. Nothing from there on can be trusted. */
  readonly broken?: { readonly line: number; readonly reason: string };
  /** Lines that hold no entry, as a crash or a full disk leaves them. */
  readonly torn: readonly number[];
  /** Where a head hash was given: the line that it was taken after, or null if this log does not continue that one. */
  readonly keptHeadAt?: number | null;
}

/** How many lines other servers may add between one server's reading of the head and its write. */
const OVERTAKEN = 50_000;

/** Reads the log once, in bounded memory, and checks the chain on the way. */
export async function readLog(
  file: string,
  onEntry: (entry: LogEntry) => void,
  keptHead?: string,
): Promise<Verification> {
  let point = START;
  let [recent, older] = [new Map([[point.offset, point.chain]]), new Map<number, string>()];
  let keptHeadAt = keptHead === undefined ? undefined : keptHead === START.chain ? 0 : null;
  let broken: Verification['broken'];
  const torn: number[] = [];
  let number = 0;
  let rest = Buffer.alloc(0);

  for await (const chunk of createReadStream(file, { highWaterMark: 1 << 20 })) {
    const bytes = Buffer.concat([rest, chunk]);
    const before = point.offset;
    for (const line of linesOf(bytes)) {
      number++;
      const { entry, intact } = parseEntry(line, file) ?? {};
      if (entry) onEntry(entry);
      else if (line.length > 1) torn.push(number);
      if (entry && !intact) broken ??= { line: number, reason: 'this entry was edited' };
      if (entry && (recent.get(entry.offset) ?? older.get(entry.offset)) !== entry.chain)
        broken ??= { line: number, reason: 'an entry before this one was removed, changed, added or moved' };
      point = advance(point, line);
      if (recent.size === OVERTAKEN) [recent, older] = [new Map(), recent];
      recent.set(point.offset, point.chain);
      if (point.chain === keptHead) keptHeadAt = number;
    }
    rest = bytes.subarray(point.offset - before);
  }
  if (rest.length > 0) torn.push(number + 1);
  return { head: point.chain, broken, torn, keptHeadAt };
}
