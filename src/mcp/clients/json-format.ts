import { applyEdits, modify, type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { type FileFormat, lineEndOf } from './file-format.js';

function put(text: string, path: string[], value: unknown): string {
  const [, indent = '  '] = /^([ \t]+)"/m.exec(text) ?? [];
  const eol = lineEndOf(text);
  const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length, eol };
  const base = parse(text) === undefined ? `${text.trim() && text.trimEnd() + eol}{}${eol}` : text;
  // At the front, since an entry added at the end would come between the last one and its trailing comment.
  return applyEdits(base, modify(base, path, value, { formattingOptions, getInsertionIndex: () => 0 }));
}

export const format: FileFormat = {
  parse(text) {
    const errors: ParseError[] = [];
    const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (!first) return value === undefined ? {} : value;
    const line = text.slice(0, first.offset).split('\n').length;
    throw new SyntaxError(`line ${line} is not valid JSON (${printParseErrorCode(first.error)})`);
  },
  print: (key, servers) => `${JSON.stringify({ [key]: servers }, null, 2)}\n`,
  add: (text, key, name, entry) => put(text, [key, name], entry),
  set: (text, key, name, field, value) => put(text, [key, name, field], value),
};
