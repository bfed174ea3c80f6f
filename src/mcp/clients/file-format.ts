import type { Entry } from './profiles.js';

export type Servers = Readonly<Record<string, Entry>>;

export interface FileFormat {
  /** Throws `SyntaxError` with a place, and none of the text, which may hold a secret. */
  parse(text: string): unknown;
  print(key: string, servers: Servers): string;
  add(text: string, key: string, name: string, entry: Entry): string;
  /** Changes one field of a server that is there already. */
  set(text: string, key: string, name: string, field: string, value: unknown): string;
}

export const lineEndOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');
