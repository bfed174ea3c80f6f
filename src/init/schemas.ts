import type { Relation } from '../catalog/snapshot.js';
import { unique } from '../collections.js';
import { AgentroleError } from '../errors.js';
import { columnName, fold } from '../policy/names.js';
import { words } from '../policy/sensitive/words.js';
import { printable } from '../quote.js';
import { didYouMean } from '../suggest.js';
import { list } from '../words.js';

const PRIVATE = /^(private|priv|internal|hidden|secret|credential|vault|auth|security|audit|backup|pii)s?$/;
/** Job queues, whose arguments hold whatever the application passes, and tools' own bookkeeping. */
const TOOLS =
  /^(graphile_(worker|migrate)|postgraphile_watch|pgboss|hangfire|hdb_catalog|drizzle|sqitch|pgroll|partman)$/;

/** Why a schema is read only if the user asks for it. */
export function schemaCaution(schema: string): string | undefined {
  if (TOOLS.test(schema)) return 'belongs to a tool';
  return words(schema).some((word) => PRIVATE.test(word)) ? 'looks private' : undefined;
}

export const schemasOf = (relations: readonly Relation[]): string[] =>
  unique(relations.map(({ schema }) => schema)).sort();

export function resolveSchema(typed: string, schemas: readonly string[]): string {
  const name = schemas.includes(typed) ? typed : columnName(typed);
  const [match, rival] = schemas.includes(name) ? [name] : schemas.filter((each) => fold(each) === fold(name));
  if (match !== undefined && rival === undefined) return match;
  const hint = (match === undefined && didYouMean(name, schemas)) || ` Your tables are in ${list(schemas)}.`;
  throw new AgentroleError(printable(`--schema: none of your tables is in a schema "${typed}".${hint}`));
}
