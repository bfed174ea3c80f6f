import { commentSaysSecret, type Described, holds, nameFacts } from './sensitive/column-facts.js';
import { BIRTH_DATE } from './sensitive/personal.js';
import { SHORT_CODE } from './sensitive/secret-names.js';
import { tableContext } from './sensitive/table-context.js';

export type { Described };

/** Each string is a short reason, such as "looks like a password hash". The maps go by column name. */
export interface Classification {
  /** Set for a table that exists to hold credentials. */
  readonly secretTable?: string;
  readonly secrets: ReadonlyMap<string, string>;
  readonly personal: ReadonlyMap<string, string>;
}

/** As text this names a method, but as JSON it holds the seed and the recovery codes. */
const SECOND_FACTOR = /^(tfa|mfa|twofa|two factor)( (data|config|setting))?$/;

const NONE: ReadonlyMap<string, string> = new Map();

/** A guess from names, types and comments. It never sees a value. */
export function classify(table: Described): Classification {
  const known = classified.get(table) ?? judge(table);
  classified.set(table, known);
  return known;
}

const classified = new WeakMap<Described, Classification>();

function judge(table: Described): Classification {
  const { context, ofPeople } = tableContext(table);
  let secrets: Map<string, string> | undefined;
  let personal: Map<string, string> | undefined;
  for (const column of table.columns) {
    if (column.category === 'B') continue;
    const facts = nameFacts(column.name);

    let secret = facts.secret ?? context?.secret(facts);
    if (!secret && /^jsonb?$/.test(column.type) && SECOND_FACTOR.test(facts.phrase)) secret = 'may hold credentials';
    if (!secret && column.comment && commentSaysSecret(column.comment)) secret = 'its comment describes a credential';
    if (secret && (holds(column) === 'text' || (holds(column) === 'integer' && secret === SHORT_CODE))) {
      secrets ??= new Map();
      secrets.set(column.name, secret);
    }

    let detail = ofPeople || !facts.personal?.only ? facts.personal?.reason : undefined;
    if (column.category === 'I') detail = 'looks like an IP address';
    // A UUID called `tax_id` or `address` refers to another row.
    if (detail && column.type !== 'uuid' && (column.category !== 'D' || detail === BIRTH_DATE)) {
      personal ??= new Map();
      personal.set(column.name, detail);
    }
  }
  const found = { secrets: secrets ?? NONE, personal: personal ?? NONE };
  return context?.purpose && (context.certain || secrets) ? { ...found, secretTable: context.purpose } : found;
}
