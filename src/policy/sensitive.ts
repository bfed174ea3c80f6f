import { memoizeWeakly } from '../collections.js';
import { commentSaysSecret, type Described, holds, nameFacts } from './sensitive/column-facts.js';
import { BIRTH_DATE, personalName } from './sensitive/personal.js';
import { SHORT_CODE } from './sensitive/secret-names.js';
import { tableContext } from './sensitive/table-context.js';
import { memoised } from './sensitive/words.js';

export type { Described };

/** Each string is a short reason, such as "looks like a password hash". The map goes by column name. */
export interface Classification {
  /** Set for a table that exists to hold credentials. */
  readonly secretTable?: string;
  readonly secrets: ReadonlyMap<string, string>;
}

/** As text this names a method, but as JSON it holds the seed and the recovery codes. */
const SECOND_FACTOR = /^(tfa|mfa|twofa|two factor)( (data|config|setting))?$/;

const NONE: ReadonlyMap<string, string> = new Map();

/** A guess from names, types and comments. It never sees a value. */
export const classify = memoizeWeakly((table: Described): Classification => {
  const { context } = tableContext(table);
  let secrets: Map<string, string> | undefined;
  table.columns.forEach((column) => {
    const room = holds(column);
    if (room === 'nothing') return;
    const facts = nameFacts(column.name);
    let secret = facts.secret ?? context?.secret(facts);
    if (!secret && /^jsonb?$/.test(column.type) && SECOND_FACTOR.test(facts.phrase)) secret = 'may hold credentials';
    if (!secret && column.comment && commentSaysSecret(column.comment)) secret = 'its comment describes a credential';
    if (secret && (room === 'text' || secret === SHORT_CODE)) {
      secrets ??= new Map();
      secrets.set(column.name, secret);
    }
  });
  const found = { secrets: secrets ?? NONE };
  return context?.purpose && (context.certain || secrets) ? { ...found, secretTable: context.purpose } : found;
});

const personalRule = memoised((name) => personalName(nameFacts(name).phrase) ?? null);

/** The same for personal data: a reason for each column that seems to hold some. */
export const personalColumns = memoizeWeakly((table: Described): ReadonlyMap<string, string> => {
  const { ofPeople } = tableContext(table);
  const personal = new Map<string, string>();
  for (const column of table.columns) {
    if (column.category === 'B') continue;
    const rule = personalRule(column.name);
    let detail = ofPeople || !rule?.only ? rule?.reason : undefined;
    if (column.category === 'I') detail = 'looks like an IP address';
    // A UUID called `tax_id` or `address` refers to another row.
    if (detail && column.type !== 'uuid' && (column.category !== 'D' || detail === BIRTH_DATE))
      personal.set(column.name, detail);
  }
  return personal;
});
