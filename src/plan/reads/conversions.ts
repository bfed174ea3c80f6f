// Conversions that give an agent a hold on a mask or condition: by an error, or by a setting of its own.

import type { Column, Relation } from '../../catalog/snapshot.js';
import type { Expression } from '../../policy/policy.js';

const TEXT_TYPES = ['text', 'varchar', 'bpchar', 'citext', 'name'];
/** Functions that parse text, and casts written as functions. */
const PARSERS =
  /^(to_(date|timestamp|number)|decode|date|timestamptz|timetz|int[248]|float[48]|bool|uuid|jsonb?|inet|cidr|macaddr|money|oid|regclass|bytea)$/;
const ZONED = /^(date|date_trunc|date_part|extract|to_char|age|to_jsonb?)$/;
const TODAY = /^(current_date|current_time|localtime|localtimestamp)$/;

const calls = (expression: Expression, names: RegExp) =>
  expression.calls.some((parts) => names.test(parts.at(-1) ?? ''));

const among = (table: Relation, test: (column: Column) => boolean) => (name: string) =>
  table.columns.some((column) => column.name === name && test(column));

/** Printed as DateStyle and IntervalStyle say. */
export const isTemporal = ({ category }: Column): boolean => category === 'D' || category === 'T';

/** A failed conversion quotes its input in the error. */
export function quotesOnError(table: Relation, mask: Expression): boolean {
  const textual = among(table, ({ category }) => category === 'S' || category === 'U');
  const casts = mask.casts.some(({ type, columns }) => !TEXT_TYPES.includes(type) && columns.some(textual));
  return casts || (calls(mask, PARSERS) && mask.columns.some(textual));
}

/** The session setting, if any, that changes what the expression gives. */
export function steeringSetting(table: Relation, expression: Expression): 'TimeZone' | 'DateStyle' | undefined {
  const zoned = among(table, ({ type }) => type === 'timestamptz');
  const local =
    expression.casts.some(
      ({ type, columns }) =>
        (type === 'date' || columns.some(zoned)) &&
        type !== 'timestamptz' &&
        (columns.length > 0 ? columns.some(zoned) : calls(expression, /now|timestamp/)),
    ) ||
    (calls(expression, ZONED) && expression.columns.some(zoned));
  if (calls(expression, TODAY) || (local && !calls(expression, /^timezone$/))) return 'TimeZone';

  const temporal = among(table, isTemporal);
  const joined =
    calls(expression, /^(concat|concat_ws|format|text)$/) ||
    expression.operators.some((parts) => parts.at(-1) === '||');
  const printed =
    expression.casts.some(({ type, columns }) => TEXT_TYPES.includes(type) && columns.some(temporal)) ||
    (joined && expression.columns.some(temporal));
  return printed && !calls(expression, /^(extract|date_part|to_char)$/) ? 'DateStyle' : undefined;
}
