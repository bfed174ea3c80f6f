import { parse, scan } from 'libpg-query';
import { printable } from '../quote.js';
import { mentions } from './expression-names.js';
import type { Expression } from './policy.js';

const MAX_LENGTH = 100_000;
const NOT_ONE = 'expected exactly one SQL expression, with no comma, semicolon, alias or clause after it.';

/** The expression and the names it mentions, or the reason it is refused. It is safe to embed as `(text\n)`. */
export async function readExpression(sql: string): Promise<Expression | string> {
  const text = sql.trim();
  if (text.length > MAX_LENGTH) return 'the expression is over the limit of 100,000 characters. Use a lookup table.';
  const flat = text.replace(/[\n\t]/g, ' ');
  if (printable(flat) !== flat) return "the expression holds a control character. Spell it out, as in E'\\r'.";
  try {
    // Alone, brackets must balance; in brackets, no clause or statement can follow. Neither test is enough by itself.
    const alone = await onlyExpression(`SELECT ${text}\n`);
    const wrapped = alone && (await onlyExpression(`SELECT (${text}\n)`).catch(() => undefined));
    if (!wrapped) return NOT_ONE;
    if (await dependsOnStringSetting(text)) {
      return "a backslash before a quote ends the string on some servers and not on others. Use the form E'\\\\'.";
    }
    const names = mentions(wrapped);
    return typeof names === 'string' ? names : { text, ...names };
  } catch (error) {
    const reason = error instanceof RangeError ? 'it is nested too deeply' : (error as Error).message.split('\n')[0];
    return `not a SQL expression: ${reason?.slice(0, 200)}`;
  }
}

async function onlyExpression(select: string): Promise<object | undefined> {
  const [first, ...others] = (await parse(select)).stmts ?? [];
  if (!first?.stmt || !('SelectStmt' in first.stmt) || others.length > 0) return undefined;
  const { targetList = [], op, limitOption: _, ...clauses } = first.stmt.SelectStmt;
  const [target] = targetList;
  if (op !== 'SETOP_NONE' || Object.keys(clauses).length > 0 || targetList.length > 1) return undefined;
  if (!target || !('ResTarget' in target) || target.ResTarget.name !== undefined) return undefined;
  const { val } = target.ResTarget;
  // In a select list, `t.*` and `(t).*` spread into many columns, in brackets or not.
  const steps =
    val && ('ColumnRef' in val ? val.ColumnRef.fields : 'A_Indirection' in val ? val.A_Indirection.indirection : []);
  return steps?.some((step) => 'A_Star' in step) ? undefined : val;
}

/** With `standard_conforming_strings` off, the server would see such a string end elsewhere than we did. */
async function dependsOnStringSetting(text: string): Promise<boolean> {
  if (!text.includes("\\'")) return false;
  return (await scan(text)).tokens.some((token) => token.text.startsWith("'") && token.text.includes("\\'"));
}
