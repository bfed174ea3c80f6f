// Synchronous, since each step takes microseconds and a trip through the thread pool takes longer.

import { closeSync, fchmodSync, fstatSync, mkdirSync, openSync, readSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { causeOf } from '../../connection/connection-error.js';
import { AgentroleError } from '../../errors.js';
import {
  advance,
  type CallRecord,
  type ChainPoint,
  formatEntry,
  linesOf,
  NEWLINE,
  parseEntry,
  START,
} from './entry.js';

const TAIL = 4096;
/** How a log starts, even if its first write was cut short. Any other JSON file is someone else's. */
const OPENING = /^(\{"v":|(\{|\{"|\{"v|\{"v")($|\n($|\{))|$)/;

function readFrom(fd: number, start: number, end: number): Buffer {
  const bytes = Buffer.allocUnsafe(end - start);
  return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, start));
}

/** The chain after the last complete line, carried on from the last entry so that a long log costs no more. */
function headOf(fd: number, size: number, file: string): ChainPoint {
  for (let length = TAIL; ; length *= 8) {
    const start = Math.max(size - length, 0);
    const lines = linesOf(readFrom(fd, start, size)).slice(start > 0 ? 1 : 0);
    let known = start === 0 ? START : undefined;
    lines.findLast((line) => {
      const found = parseEntry(line, file);
      if (found) known = { offset: Math.min(found.entry.offset, size), chain: found.entry.chain };
      return found;
    });
    if (known) return linesOf(readFrom(fd, known.offset, size)).reduce(advance, known);
  }
}

/** Appends calls to the log. The file is opened for each, so it can be moved away while servers run. */
export class QueryLog {
  private readonly unwritten: CallRecord[] = [];

  constructor(readonly file: string) {}

  /** Throws unless the log can be opened and is up to date. No call may run while it throws. */
  ready(): void {
    try {
      mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
      const fd = openSync(this.file, 'a+', 0o600);
      try {
        this.flush(fd);
      } finally {
        closeSync(fd);
      }
    } catch (error) {
      if (error instanceof AgentroleError) throw error;
      throw new AgentroleError(
        `Cannot write the query log ${this.file} (${causeOf(error).code}), and nothing is served without it. ` +
          'Make it writable, or choose another with --log-file.',
      );
    }
  }

  /** A record that cannot be written now is written before the next call runs. */
  append(record: CallRecord): void {
    this.unwritten.push(record);
    this.ready();
  }

  private flush(fd: number): void {
    const stats = fstatSync(fd);
    if (!stats.isFile()) throw new AgentroleError(`The query log must be a regular file, and ${this.file} is not.`);
    if (!OPENING.test(readFrom(fd, 0, Math.min(stats.size, 5)).toString()))
      throw new AgentroleError(`${this.file} is not a query log. Move it away, or choose another with --log-file.`);
    if (stats.mode & 0o077 && process.platform !== 'win32') fchmodSync(fd, 0o600);
    for (let [record] = this.unwritten; record; [record] = this.unwritten) {
      const { size } = fstatSync(fd);
      const torn = size > 0 && readFrom(fd, size - 1, size)[0] !== NEWLINE;
      const line = Buffer.from((torn ? '\n' : '') + formatEntry(record, headOf(fd, size, this.file)));
      // One write, which the system keeps apart from every other server's.
      if (writeSync(fd, line) < line.length) throw Object.assign(new Error('short write'), { code: 'ENOSPC' });
      this.unwritten.shift();
    }
  }
}
