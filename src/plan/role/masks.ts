import type { Mask } from '../../policy/policy.js';
import { ident, literal } from '../../quote.js';
import type { Read } from '../reads/selection.js';
import { wrap } from '../sql/render.js';

// None of these can fail on any value, and each keeps back all of a value too short to show a part of.
const BUILT_IN: Record<Extract<Mask, string>, (column: string) => string> = {
  redact: (column) => `CASE WHEN ${column} IS NOT NULL THEN '[redacted]' END`,
  email: (column) =>
    `CASE WHEN ${column}::text COLLATE "C" ~ '^[^@]{2,}@[^@[:space:]]+$' THEN left(${column}::text, 1) || '***@' || ` +
    `split_part(${column}::text COLLATE "C", '@', 2) WHEN ${column} IS NOT NULL THEN '***' END COLLATE "default"`,
  last4: (column) =>
    `CASE WHEN length(${column}::text) >= 8 THEN '****' || right(${column}::text, 4) WHEN ${column} IS NOT NULL THEN '****' END`,
};

/**
 * The view runs with its owner's rights and members of `pg_read_all_data` can select from any view, hence the test of
 * `current_user`. The second FROM item changes no result, but makes the view not updatable.
 */
export function viewQuery(role: string, { relation, columns, masks, condition }: Read): string {
  const items = columns.map(({ name }) => {
    const [column, mask] = [ident(name), masks.get(name)];
    if (!mask) return column;
    return `${typeof mask === 'string' ? BUILT_IN[mask](column) : wrap(mask.text)} AS ${column}`;
  });
  const where = `current_user = ${literal(role)}${condition ? ` AND ${wrap(condition.text)}` : ''}`;
  return `SELECT ${items.join(', ')} FROM ${relation.label}, (SELECT) AS "read only" WHERE ${where}`;
}
