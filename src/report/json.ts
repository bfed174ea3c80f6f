import { printable } from '../quote.js';
import { inert } from './inert.js';

/** It changes when a field is removed or changes its meaning, and not when one is added. */
const VERSION = 1;

/** `JSON.stringify` lets some terminal controls through. Their escapes parse to the same strings. */
export const safeJson = (value: unknown): string =>
  `${inert(JSON.stringify(value, null, 2).replace(/[^\n -~]+/g, printable))}\n`;

/** A command's result as the library returns it. */
export const resultJson = (command: string, result: object): string =>
  safeJson({ version: VERSION, command, ...result });
