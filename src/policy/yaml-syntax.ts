import { Composer, type CST, type Document, type ErrorCode, Lexer, type LineCounter, Parser } from 'yaml';

export const MAX_DEPTH = 32;
export const TOO_DEEP = `the file is nested more than ${MAX_DEPTH} levels deep. Check its brackets and aliases.`;
const MAX_ENTRIES = 500_000;
/** More than the deepest nesting needs between two commas or line ends. */
const MAX_ENTRY_TOKENS = MAX_DEPTH * 20;

export type Report = (offset: number, message: string) => void;

export const starAdvice = (name = '*.users') =>
  `YAML reads a leading * as an alias, and no such anchor is set above. Put a pattern in single quotes: '${name}'`;

const QUOTE_IT = `Put the whole value in single quotes, as in '"My Schema".users', doubling any single quote inside.`;
const INDENT = 'Check the indentation, and that each key ends with a colon and a space.';

// The library's own messages quote the source, which could hold a password.
const ADVICE: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'YAML does not allow a tab for indentation. Type spaces instead.',
  BAD_ALIAS: starAdvice(),
  BAD_INDENT: 'this does not line up with the lines above. Check the indentation, and that each [ or { is closed.',
  BAD_DQ_ESCAPE: 'a backslash is an escape inside double quotes. Double it, or use single quotes.',
  BAD_SCALAR_START: `a value cannot start with this character. ${QUOTE_IT}`,
  BLOCK_AS_IMPLICIT_KEY: `a key cannot start here. ${INDENT} Quote a value that holds ": ".`,
  MULTILINE_IMPLICIT_KEY: `this key runs on to the next line. ${INDENT}`,
  MISSING_CHAR: 'a closing quote or bracket, a comma, a colon, a dash or a space is missing here.',
  UNEXPECTED_TOKEN: `YAML did not expect this. If it follows a quoted word: ${QUOTE_IT}`,
};

/** The file's one document, with every scalar left as text. Undefined once a fault has been reported. */
export function parseYaml(text: string, lines: LineCounter, report: Report): Document.Parsed | undefined {
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  lines.addNewLine(0);
  if (text.split(/[\n,]/, MAX_ENTRIES + 1).length > MAX_ENTRIES) {
    return void report(0, 'the policy is over the limit of 500,000 lines and list items. Use patterns.');
  }
  let inEntry = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > MAX_DEPTH) return void report(parser.offset, TOO_DEEP);
    inEntry = lexeme === ',' || lexeme.includes('\n') ? 0 : inEntry + 1;
    if (inEntry > MAX_ENTRY_TOKENS) return void report(parser.offset, 'this line is not valid YAML. Check its commas.');
    // The parser has lost its place, and would call every later token a fault.
    if (tokens.at(-1)?.type === 'error') break;
  }
  tokens.push(...parser.end());

  // Its check for unique keys is quadratic, so the caller makes that one.
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, merge: false });
  const documents = [...composer.compose(tokens, true, text.length)];
  const errors = documents.flatMap((document) => document.errors);
  const fence = errors.length > 0 ? text.search(/^```/m) : -1;
  if (fence >= 0) return void report(fence, 'this is a Markdown code fence. Remove the lines that start with ```.');
  const tabs = errors.filter((error) => error.code === 'TAB_AS_INDENT');
  const seen = new Set<number>();
  // What follows a tab, or the first fault on a line, is mostly its echo.
  for (const { code, pos } of tabs.length > 0 ? tabs : errors) {
    const { line } = lines.linePos(pos[0]);
    if (seen.has(line)) continue;
    seen.add(line);
    const star = text[pos[0]] === '*' && code !== 'TAB_AS_INDENT';
    report(pos[0], star ? starAdvice() : (ADVICE[code] ?? `this is not valid YAML. ${INDENT}`));
  }
  if (errors.length > 0) return undefined;

  const [first = documents[0], second] = documents.filter(({ contents }) => contents?.range[0] !== contents?.range[1]);
  if (second) return void report(second.range[0], 'a second YAML document starts here. Remove the --- and join them.');
  return first;
}
