// `pg` holds each message whole, and one value or error can be a gigabyte. While an agent's statement runs, the
// server's answers are therefore read here.

import type { Client } from '../../connection/client.js';

/** `body` is the start of a message that is `length` bytes long. */
export type OnMessage = (type: string, body: Buffer, length: number) => void;

const HEADER = 5;

/** Splits a stream into messages, and holds at most `keep` bytes of each. */
export function messageReader(keep: number, onMessage: OnMessage): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let wanted = HEADER;
  let skipping = 0;
  let header: { type: string; length: number } | undefined;
  return (chunk) => {
    let at = 0;
    while (at < chunk.length || wanted === 0) {
      const skipped = Math.min(skipping, chunk.length - at);
      const part = chunk.subarray(at + skipped, at + skipped + wanted);
      skipping -= skipped;
      at += skipped + part.length;
      wanted -= part.length;
      if (part.length > 0) parts.push(part);
      if (wanted > 0) return;
      const bytes = parts.length > 1 ? Buffer.concat(parts) : part;
      parts = [];
      if (header) {
        const { type, length } = header;
        [header, wanted, skipping] = [undefined, HEADER, length - bytes.length];
        onMessage(type, bytes, length);
      } else {
        header = { type: bytes.toString('latin1', 0, 1), length: Math.max(bytes.readUInt32BE(1) - 4, 0) };
        wanted = Math.min(header.length, keep);
      }
    }
  };
}

export interface Request {
  readonly sql: string;
  readonly values?: readonly string[];
  /** Describe the result, and stop after this many rows. */
  readonly rows?: number;
  /** Have the answers so far sent before the next statement starts. */
  readonly flush?: boolean;
}

/**
 * Sends the statements in one packet, by the extended protocol, which takes one statement each. There is one Sync, so
 * a pooler keeps them on one backend. Resolves with false if the connection ended first.
 */
export function exchange(client: Client, requests: readonly Request[], keep: number, onMessage: OnMessage) {
  const { connection } = client;
  const socket = connection.stream;
  return new Promise<boolean>((resolve) => {
    if (!socket.writable) return resolve(false);
    const drivers = socket.listeners('data') as ((chunk: Buffer) => void)[];
    const finish = (ready: boolean) => {
      if (ready) for (const listener of drivers) socket.on('data', listener);
      socket.off('data', read).off('close', lost);
      resolve(ready);
    };
    const lost = () => finish(false);
    const read = messageReader(keep, (type, body, length) =>
      type === 'Z' ? finish(true) : onMessage(type, body, length),
    );
    socket.on('data', read).on('close', lost);
    for (const listener of drivers) socket.off('data', listener);

    socket.cork();
    for (const { sql, values = [], rows, flush } of requests) {
      connection.parse({ name: '', text: sql, types: [] }, true);
      connection.bind({ values: [...values] }, true);
      if (rows) connection.describe({ type: 'P' }, true);
      connection.execute({ rows: String(rows ?? 0) }, true);
      if (flush) connection.flush();
    }
    connection.sync();
    socket.uncork();
  });
}

export interface Field {
  readonly name: string;
  readonly type: number;
}

export function fieldsOf(body: Buffer): Field[] {
  let at = 2;
  return Array.from({ length: body.readUInt16BE(0) }, () => {
    const end = body.indexOf(0, at);
    const field = { name: body.toString('utf8', at, end), type: body.readUInt32BE(end + 7) };
    at = end + 19;
    return field;
  });
}

/** Of a row that was not kept whole, the values that begin in the part kept. */
export function valuesOf(body: Buffer): (string | null)[] {
  const values: (string | null)[] = [];
  for (let at = 2; at + 4 <= body.length; ) {
    const length = body.readInt32BE(at);
    at += 4;
    values.push(length < 0 ? null : body.toString('utf8', at, at + length));
    at += Math.max(length, 0);
  }
  return values;
}

export interface ServerError {
  readonly code: string;
  readonly message: string;
  readonly detail?: string;
  readonly hint?: string;
  readonly position?: string;
}

const ERROR_TEXT = 2000;

export function errorOf(body: Buffer): ServerError {
  const parts = body.toString('utf8').split('\0');
  const field = (letter: string) => {
    const text = parts.find((part) => part.startsWith(letter))?.slice(1);
    return text && text.length > ERROR_TEXT ? `${text.slice(0, ERROR_TEXT)}…[cut]` : text;
  };
  const [code = 'XX000', message = '', detail, hint, position] = [...'CMDHP'].map(field);
  return { code, message, detail, hint, position };
}
