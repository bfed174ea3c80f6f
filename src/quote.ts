// The one place where names and values become SQL text. What it returns holds no control character, so it is also
// safe in a SQL comment and on a terminal.

/** Every keyword that Postgres 14 to 18 does not accept bare in all positions. */
const KEYWORDS = new Set(
  `all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case
  cast char character check coalesce collate collation column concurrently constraint create cross
  current_catalog current_date current_role current_schema current_time current_timestamp current_user dec
  decimal default deferrable desc distinct do else end except exists extract false fetch float for foreign freeze
  from full grant greatest group grouping having ilike in initially inner inout int integer intersect interval
  into is isnull join json json_array json_arrayagg json_exists json_object json_objectagg json_query json_scalar
  json_serialize json_table json_value lateral leading least left like limit localtime localtimestamp
  merge_action national natural nchar none normalize not notnull null nullif numeric offset on only or order out
  outer overlaps overlay placing position precision primary real references returning right row select
  session_user setof similar smallint some substring symmetric system_user table tablesample then time timestamp
  to trailing treat trim true union unique user using values varchar variadic verbose when where window with
  xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize
  xmltable`.split(/\s+/),
);

// With them, the start of `##[` and `##vso[`, which CI runners take as orders wherever they stand in a job's output.
const INVISIBLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]|#(?=#(?:[vV][sS][oO])?\[)/u;
const EVERY_INVISIBLE = new RegExp(INVISIBLE, 'gu');

const hex = (character: string) => character.charCodeAt(0).toString(16).padStart(4, '0');

export function ident(name: string): string {
  if (/^[a-z_][a-z0-9_]*$/.test(name) && !KEYWORDS.has(name)) return name;
  const quoted = `"${name.replaceAll('"', '""')}"`;
  if (!INVISIBLE.test(name)) return quoted;
  return `U&${quoted.replaceAll('\\', '\\\\').replace(EVERY_INVISIBLE, (c) => `\\${hex(c)}`)}`;
}

export const qualified = (object: { readonly schema: string; readonly name: string }): string =>
  `${ident(object.schema)}.${ident(object.name)}`;

/** Means the same whatever `standard_conforming_strings` says. */
export function literal(value: string): string {
  const quoted = `'${value.replaceAll("'", "''")}'`;
  if (!value.includes('\\') && !INVISIBLE.test(value)) return quoted;
  return `E${quoted.replaceAll('\\', '\\\\').replace(EVERY_INVISIBLE, (c) => `\\u${hex(c)}`)}`;
}

const QUOTED_NAME = /(U&)?"((?:[^"]|"")*)"/g;

/** Names that the server has quoted, as `ident` would have. */
export const requote = (text: string): string =>
  text.replace(QUOTED_NAME, (whole, _, name: string) =>
    INVISIBLE.test(name) ? ident(name.replaceAll('""', '"')) : whole,
  );

/** A quoted name as the input of `regclass` and its kin, which do not understand `U&"..."`. */
export function nameLiteral(label: string): string {
  const decode = (name: string) =>
    name.replace(/\\(\\|\w{4})/g, (_, code: string) =>
      code === '\\' ? code : String.fromCharCode(Number.parseInt(code, 16)),
    );
  return literal(label.replace(QUOTED_NAME, (whole, escaped, name: string) => (escaped ? `"${decode(name)}"` : whole)));
}

export const textArray = (values: readonly string[]): string => `ARRAY[${values.map(literal).join(', ')}]::text[]`;

/** A `DO` statement, with a dollar quote that the body cannot end. */
export function doBlock(body: string): string {
  let tag = '$$';
  for (let n = 0; `${body}$`.includes(tag); n++) tag = `$do${n}$`;
  return `DO ${tag}${body}${tag}`;
}

/** Text from a database or a user, with its control characters spelled out. */
export const printable = (text: string): string => text.replace(EVERY_INVISIBLE, (c) => `\\u${hex(c)}`);

/** One word for a POSIX shell. */
export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
