import { type Column, commentSaysSecret, holds, nameFacts } from './sensitive/column-facts.js';
import { PEOPLE } from './sensitive/personal.js';
import { SHORT_CODE } from './sensitive/secret-names.js';
import { tableContext } from './sensitive/table-context.js';
import { words } from './sensitive/words.js';

export interface Described {
  readonly schema: string;
  readonly name: string;
  readonly comment: string | null;
  readonly columns: readonly Column[];
}

/** Each string is a short reason, such as "looks like a password hash". The maps go by column name. */
export interface Classification {
  /** Set for a table that exists to hold credentials. */
  readonly secretTable?: string;
  readonly secrets: ReadonlyMap<string, string>;
  readonly personal: ReadonlyMap<string, string>;
}

/** A guess from names, types and comments. It never sees a value. */
export function classify(table: Described): Classification {
  const name = words(table.name);
  const context = tableContext(name, table.columns, table.comment);
  const ofPeople = PEOPLE.has(name.at(-1) ?? '');
  const secrets = new Map<string, string>();
  const personal = new Map<string, string>();
  for (const column of table.columns) {
    if (column.category === 'B') continue;
    const facts = nameFacts(column.name);
    const room = holds(column);
    let secret = room === 'integer' && facts.secret === SHORT_CODE ? SHORT_CODE : undefined;
    if (room === 'text') {
      secret = facts.secret ?? context?.secret(facts, column);
      if (!secret && column.comment && commentSaysSecret(column.comment)) secret = 'its comment describes a credential';
    }
    if (secret) secrets.set(column.name, secret);
    if (facts.personal && (ofPeople || !facts.personal.only)) personal.set(column.name, facts.personal.reason);
    else if (column.category === 'I') personal.set(column.name, 'looks like an IP address');
  }
  return context?.purpose && secrets.size > 0
    ? { secretTable: context.purpose, secrets, personal }
    : { secrets, personal };
}
