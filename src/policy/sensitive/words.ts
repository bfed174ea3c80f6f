const known = new Set<string>();

/** A list of words, in the singular. Every list also teaches `words` to split names that are run together. */
export function vocabulary(list: string): ReadonlySet<string> {
  const entries = list.trim().split(/\s+/);
  for (const entry of entries) known.add(entry);
  return new Set(entries);
}

const MAX_MEMO = 500_000;

export function memoised<T>(compute: (text: string) => T): (text: string) => T {
  const memo = new Map<string, T>();
  return (text) => {
    let result = memo.get(text);
    if (result === undefined) {
      if (memo.size >= MAX_MEMO) memo.clear();
      result = compute(text);
      memo.set(text, result);
    }
    return result;
  };
}

/** Words that would otherwise be split into others, or lose a final s. */
vocabulary(`secretary secretariat tokenizer tokenized tokenization passwordless keyword keyboard keynote hashtag
  bypass compass passport passenger status address access alias news series analytics hostname filename pathname
  codename nickname username barcode turnkey hotkey passage passthrough subkey`);

function singular(word: string): string | undefined {
  if (known.has(word)) return word;
  if (!word.endsWith('s')) return undefined;
  return [word.slice(0, -1), word.slice(0, -2), `${word.slice(0, -3)}y`].find(
    (stem, form) => stem.length > 2 && known.has(stem) && (form === 0 || word.endsWith(form === 1 ? 'es' : 'ies')),
  );
}

/** The fewest known words that spell `run`. Two-letter words would spell too much by chance. */
function segment(run: string): string[] | undefined {
  const best: (string[] | undefined)[] = [[]];
  for (let start = 0; start < run.length; start++) {
    const before = best[start];
    for (let end = start + 2; before && end <= Math.min(run.length, start + 16); end++) {
      const word = singular(run.slice(start, end));
      if (!word || (word.length < 3 && !/^(id|at|ip|db|pw)$/.test(word))) continue;
      if (before.length + 1 < (best[end]?.length ?? Number.POSITIVE_INFINITY)) best[end] = [...before, word];
    }
  }
  return best[run.length];
}

/** Long enough not to turn up inside another word by chance. */
const TELLING =
  /^(.*?)(password|passwd|passphrase|secret(?!ar|ion|or)|token(?!i[sz])|credential|apikey|email|session)s?(.*)$/;

const split = memoised((run): readonly string[] => {
  const whole = singular(run);
  if (whole || run.length < 5) return [whole ?? run];
  const pieces = segment(run);
  if (pieces) return pieces;
  const [, before = '', word, after = ''] = TELLING.exec(run) ?? [];
  return word ? [before, word, after].filter(Boolean).flatMap(split) : [run];
});

/** Most names need none of the work in `spaced`. */
const PLAIN = /^(?!.*(?:2fa|oauth))[a-z_\d]*$/;

const spaced = (name: string) =>
  name
    .replace(/2fa|OAuth|OpenAI/gi, (word) => (word[0] === '2' ? '_mfa_' : `_${word.toLowerCase()}_`))
    .replace(/([a-z])(?=[A-Z])|([A-Z])(?=[A-Z][a-z]{2})/g, '$1$2_')
    .toLowerCase();

/** The lower-case, singular words of a name in snake_case, in camelCase or run together. Digits are dropped. */
export function words(name: string): string[] {
  const plain = PLAIN.test(name);
  const runs = plain ? name.match(/[a-z]+/g) : spaced(name).match(/\p{L}+/gu);
  const found: string[] = [];
  for (const run of runs ?? []) for (const word of split(run)) found.push(word);
  return found;
}
