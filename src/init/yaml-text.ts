// The one place where names become YAML text.

import { fill } from '../words.js';

export const WIDTH = 120;

/** What would end a comment, pass for a space or mislead a reviewer's eye. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\u00A0\uFEFF\uFFFE\uFFFF]/gu;

const escaped = (text: string) => text.replace(UNSAFE, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Reads back as this string in any position, and in any YAML version. */
export function scalar(text: string): string {
  if (/^[\p{L}_][\p{L}\p{N}_.$-]*$/u.test(text) && !/^(null|true|false|yes|no|on|off|y|n)$/i.test(text)) return text;
  return escaped(text) === text ? `'${text.replaceAll("'", "''")}'` : escaped(JSON.stringify(text));
}

export const comment = (text: string, prefix = '# ', width = WIDTH): string[] =>
  fill(escaped(text).split(' '), prefix, width);

/** On one line however long, for text that is to be copied. */
export const verbatimComment = (text: string, prefix = '# '): string => prefix + escaped(text);

/** The remark goes beside the line if it fits there, and otherwise beneath it. */
export function remarked(line: string, remark: string | undefined, width: number): string[] {
  if (remark === undefined) return [line];
  const beside = `${line} # ${escaped(remark)}`;
  return beside.length <= width ? [beside] : [line, ...comment(remark, '  # ', width)];
}

export const indented = (lines: readonly string[], by: number): string[] =>
  lines.map((line) => (line === '' ? line : ' '.repeat(by) + line));

export const lineEnding = (text: string): string => /\r\n|\r|\n/.exec(text)?.[0] ?? '\n';
