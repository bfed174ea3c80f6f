import type { A_Expr, ColumnRef, FuncCall, Node, RangeVar, SQLValueFunction, TypeCast, WithClause } from 'libpg-query';
import type { Expression } from './policy.js';

type Names = Omit<Expression, 'text' | 'at'>;

const WRITES = 'the expression must not change data.';
const REFUSED = new Map([
  ['ParamRef', 'a parameter such as $1 has no value here. Write the value itself.'],
  ['lockingClause', 'FOR UPDATE and FOR SHARE lock rows. Remove the clause.'],
  ...['InsertStmt', 'UpdateStmt', 'DeleteStmt', 'MergeStmt', 'intoClause'].map((key) => [key, WRITES] as const),
]);

const words = (nodes: unknown): string[] =>
  ((nodes ?? []) as Node[]).flatMap((node) =>
    'String' in node ? [node.String.sval ?? ''] : 'A_Star' in node ? ['*'] : [],
  );

const distinct = (names: string[][]) => [...new Map(names.map((name) => [JSON.stringify(name), name])).values()];

/** What a parse tree mentions, or the reason it is refused. It visits every key, so no kind of node hides a name. */
export function mentions(tree: object): Names | string {
  const calls: string[][] = [];
  const operators: string[][] = [];
  const relations: string[][] = [];
  const columns: string[] = [];
  const dotted: string[] = [];
  const casts: { type: string; columns: string[] }[] = [];
  let refusal: string | undefined;

  function note(key: string, value: unknown, ctes: readonly string[]): void {
    refusal ??= REFUSED.get(key);
    if (key === 'FuncCall') calls.push(words((value as FuncCall).funcname));
    else if (key === 'SQLValueFunction') {
      calls.push([
        String((value as SQLValueFunction).op)
          .replace(/^SVFOP_|_N$/g, '')
          .toLowerCase(),
      ]);
    } else if (key === 'A_Expr') {
      const { kind, name } = value as A_Expr;
      if (!kind?.includes('BETWEEN')) operators.push(words(name));
      else operators.push(...(kind.includes('NOT') ? [['<'], ['>']] : [['>='], ['<=']]));
    } else if (key === 'operName' || key === 'useOp') operators.push(words(value));
    else if (key === 'RangeVar') {
      const { schemaname, relname = '' } = value as RangeVar;
      if (schemaname) relations.push([schemaname, relname]);
      else if (!ctes.includes(relname)) relations.push([relname]);
    } else if (key === 'ColumnRef') {
      const parts = words((value as ColumnRef).fields);
      columns.push(...parts.slice(-1));
      dotted.push(...parts.slice(1).slice(-1));
    } else if (key === 'indirection') for (const list of [columns, dotted]) list.push(...words(value));
    else if (key === 'usingClause') columns.push(...words(value));
    else if (key === 'isNatural') columns.push('*');
  }

  /** A CTE's name hides a table in the query and in later CTEs; in its own body only under RECURSIVE. */
  function visitWith({ ctes = [], recursive }: WithClause, outer: readonly string[]): string[] {
    const names = ctes.map((cte) => ('CommonTableExpr' in cte && cte.CommonTableExpr.ctename) || '');
    for (const [n, cte] of ctes.entries()) visit(cte, [...outer, ...(recursive ? names : names.slice(0, n))]);
    return [...outer, ...names];
  }

  function visit(node: unknown, outer: readonly string[]): void {
    if (typeof node !== 'object' || node === null) return;
    const ctes = 'withClause' in node ? visitWith(node.withClause as WithClause, outer) : outer;
    for (const [key, value] of Object.entries(node)) {
      if (key === 'withClause') continue;
      const before = columns.length;
      note(key, value, ctes);
      visit(value, ctes);
      if (key !== 'TypeCast') continue;
      const type = words((value as TypeCast).typeName?.names).at(-1) ?? '';
      casts.push({ type, columns: [...new Set(columns.slice(before))] });
    }
  }

  visit(tree, []);
  return (
    refusal ?? {
      calls: distinct(calls),
      operators: distinct(operators),
      relations: distinct(relations),
      columns: [...new Set(columns)],
      dotted: [...new Set(dotted)],
      casts,
    }
  );
}
