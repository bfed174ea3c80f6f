import { secretName, stem } from './secret-names.js';
import { memoised, words } from './words.js';

/** What a column's name says, whatever its table. */
export interface NameFacts {
  readonly words: readonly string[];
  readonly phrase: string;
  /** The noun that the name is about: `key` in `signing_key_hash`. */
  readonly head: string;
  readonly secret: string | undefined;
}

export const nameFacts = memoised((name): NameFacts => {
  const all = words(name);
  const phrase = all.join(' ');
  return { words: all, phrase, head: stem(all).at(-1) ?? '', secret: secretName(all) };
});

export interface Column {
  readonly name: string;
  /** The base type's `typname`, with domains resolved. */
  readonly type: string;
  /** Its `typcategory`. */
  readonly category: string;
  readonly comment: string | null;
}

export interface Described {
  readonly schema: string;
  readonly name: string;
  readonly comment: string | null;
  readonly columns: readonly Column[];
}

/** Flags, times, enums and measurements have no room for a credential. */
export function holds({ type, category }: Column): 'text' | 'integer' | 'nothing' {
  if (category === 'S') return 'text';
  if (category === 'N') return type.startsWith('int') || type === 'numeric' ? 'integer' : 'nothing';
  if (category === 'A') return /^_(bool|int|float|numeric|date|time)/.test(type) ? 'nothing' : 'text';
  return category === 'U' || category === 'C' ? 'text' : 'nothing';
}

const CUE = /pass|secret|token|key|credential|crypt|argon|expose|sensitive/i;
const MARKED =
  /@secret\b|^\W*secret\W*$|\b(keep|kept) (it |this )?secret|\b(never|not|n't) (be )?expose|\b(bcrypt|scrypt|argon2|pbkdf2)/i;
const END_OF_SUBJECT = /[.,;:(\n]| (?:for|to|that|which|when|used|from|in|with|by|if|is|was|as|on|at) /i;

/** A comment counts where it marks the column, or its opening words name a credential; a mere mention does not. */
export const commentSaysSecret = memoised((comment): boolean => {
  if (!CUE.test(comment)) return false;
  if (MARKED.test(comment)) return true;
  const opening = comment.slice(0, 200).replace(/^(the |an? )?(\S+ )?(hash|digest) of /i, '');
  const subject = words(opening.split(END_OF_SUBJECT)[0]?.split(/ of /i)[0] ?? '');
  const noun = stem(subject).at(-1) ?? '';
  const plain = subject.length <= 6 && !/^(whether|when|if|how|number)$/.test(subject[0] ?? '');
  return plain && /^(password|passphrase|secret|token|key|credential)$/.test(noun) && secretName(subject) !== undefined;
});
