import { BEGIN_READING } from '../catalog/read.js';
import { CREDENTIAL_SHAPES } from '../catalog/secret-shapes.js';
import type { Column, Relation } from '../catalog/snapshot.js';
import { doBlock, ident, literal, textArray } from '../quote.js';

const HASHES = [
  '[$]2[abxy]?[$][0-9]{2}[$][./A-Za-z0-9]{22}',
  '[$](argon2(id|i|d)|scrypt|pbkdf2[a-z0-9-]*|bcrypt-sha256|apr1|sha1|y|[1567])[$][A-Za-z0-9=,./+]+[$][A-Za-z0-9=,./+$]{16}',
  '[$][PHS][$][./A-Za-z0-9]{31}',
  '(pbkdf2[_:]sha[0-9]+|scrypt)[$:][0-9]+[$:]',
  'SCRAM-SHA-[0-9]+[$][0-9]+:',
  '[{]S?SHA(256|512)?[}][A-Za-z0-9+/]{20}',
  '^md5[0-9a-f]{32}$',
  '^AQAAAA[EI]AA[A-Za-z0-9+/]{60}',
];

const JSON_MEMBER =
  '(?i)(password|passwd|secret|(api|secret|private|access)[_-]?key|(access|refresh|auth|api|bot)[_-]?token)(_?hash|_?digest)?' +
  '" *(:|=>) *"[^"*[<{$][^" ]{5,}"';

export const SHAPES = [
  { pattern: HASHES.join('|'), reason: 'a sampled value holds a password hash' },
  { pattern: CREDENTIAL_SHAPES.join('|'), reason: 'a sampled value holds a key, JWT or connection string' },
  { pattern: JSON_MEMBER, reason: 'sampled JSON has a member named like a credential' },
] as const;

const FIRST_ROWS = 100;
const SCATTERED = { rows: 2000, pages: 8 };
const LARGEST_STORED = 262_144;
const LONGEST_TESTED = 16_384;
const BUDGET = 60_000;

// `concat` uses the type's output function, where a cast could run a user's code with the admin's rights.
const textOf = ({ name, type, category }: Column) => {
  const text = type === 'bytea' && category === 'U' ? `encode(${ident(name)}, 'escape')` : `concat(${ident(name)})`;
  return `CASE WHEN pg_column_size(${ident(name)}) <= ${LARGEST_STORED} THEN left(${text}, ${LONGEST_TESTED}) COLLATE "C" END`;
};

/** For `format`: 1 is the list of texts, 2 the table and 3 the percentage of its pages, which is 100 for a small one. */
const QUERY = `SELECT string_agg(n || ':' || shape, ' ') FROM (
  SELECT n, min(CASE WHEN octet_length(v) < 12 THEN NULL ${SHAPES.map((_, n) => `WHEN v ~ $${n + 1} THEN ${n}`).join(' ')} END) AS shape
  FROM ((SELECT ARRAY[%1$s] AS texts FROM ONLY %2$s WHERE %3$s < 100 LIMIT ${FIRST_ROWS}) UNION ALL
    (SELECT ARRAY[%1$s] FROM ONLY %2$s TABLESAMPLE SYSTEM (%3$s) REPEATABLE (0) LIMIT ${SCATTERED.rows})) sample,
    unnest(texts) WITH ORDINALITY AS u(v, n)
  GROUP BY n) shapes`;

/**
 * The last statement but one returns a JSON list with an answer for each table reached: `column:shape` pairs, or `!` and
 * a SQLSTATE. Each table is read in a block that is then rolled back, which frees its lock, and no error's text escapes.
 */
export function sampleStatements(
  targets: readonly { readonly table: Relation; readonly columns: readonly Column[] }[],
  budget = BUDGET,
): string[] {
  const body = `
DECLARE
  tables text[] := ${textArray(targets.map(({ table }) => table.label))};
  texts text[] := ${textArray(targets.map(({ columns }) => columns.map(textOf).join(', ')))};
  answers text[] := '{}';
  answer text;
  pages numeric;
BEGIN
  BEGIN
    FOR i IN 1 .. cardinality(tables) LOOP
      BEGIN
        pages := greatest(pg_relation_size(tables[i]::regclass) / current_setting('block_size')::int, ${SCATTERED.pages});
        EXECUTE format(${literal(QUERY)}, texts[i], tables[i], ${100 * SCATTERED.pages} / pages)
          INTO answer USING ${SHAPES.map(({ pattern }) => literal(pattern)).join(', ')};
        RAISE SQLSTATE 'AR000';
      EXCEPTION
        WHEN SQLSTATE 'AR000' THEN answers[i] := coalesce(answer, '');
        WHEN OTHERS THEN answers[i] := '!' || SQLSTATE;
      END;
    END LOOP;
  EXCEPTION WHEN query_canceled THEN NULL;
  END;
  PERFORM set_config('agentrole.sample', to_json(answers)::text, true);
END`;
  return [
    ...BEGIN_READING,
    'SET LOCAL row_security = off',
    'SET LOCAL lock_timeout = 100',
    `SET LOCAL statement_timeout = ${budget}`,
    doBlock(body),
    "SELECT current_setting('agentrole.sample') AS answers",
    'ROLLBACK',
  ];
}
