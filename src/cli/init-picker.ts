import {
  createPrompt,
  isDownKey,
  isEnterKey,
  isSpaceKey,
  isUpKey,
  useKeypress,
  usePrefix,
  useState,
} from '@inquirer/core';
import { printable } from '../quote.js';
import { styleOf } from './output.js';

interface Config {
  readonly message: string;
  readonly offers: readonly { readonly name: string; readonly note?: string }[];
}

const KEYS = 'type to search · ↑↓ move · space toggle · tab toggle all shown · enter done';

/** A checkbox list that narrows as one types. Everything starts ticked. */
export const pickTables = createPrompt<string[], Config>(({ message, offers }, done) => {
  const { paint } = styleOf(process.stderr);
  const [finished, setFinished] = useState(false);
  const [search, setSearch] = useState('');
  const [cursor, setCursor] = useState(0);
  const [unticked, setUnticked] = useState<ReadonlySet<string>>(new Set());
  const prefix = usePrefix({ status: finished ? 'done' : 'idle' });
  const shown = offers.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
  const pageSize = Math.max(3, Math.min(15, (process.stderr.rows || 24) - 4));

  useKeypress((key, line) => {
    const toggle = (names: readonly string[]) => {
      const rest = new Set(unticked);
      const untick = names.some((name) => !rest.has(name));
      for (const name of names) untick ? rest.add(name) : rest.delete(name);
      setUnticked(rest);
    };
    const step = isUpKey(key) ? -1 : isDownKey(key) ? 1 : { pageup: -pageSize, pagedown: pageSize }[key.name];
    if (isEnterKey(key)) {
      setFinished(true);
      return done(offers.flatMap(({ name }) => (unticked.has(name) ? [] : name)));
    }
    if (step) setCursor(Math.max(0, Math.min(shown.length - 1, cursor + step)));
    else if (isSpaceKey(key)) toggle(shown.slice(cursor, cursor + 1).map(({ name }) => name));
    else if (key.name === 'tab') toggle(shown.map(({ name }) => name));
    else {
      setSearch(line.line);
      setCursor(0);
      return;
    }
    // These keys are commands, but the line editor has taken them as text.
    line.clearLine(0);
    line.write(search);
  });

  const tally = `${offers.length - unticked.size} of ${offers.length}`;
  if (finished) return `${prefix} ${paint.bold(message)} ${paint.cyan(tally)}`;
  const top = Math.max(0, Math.min(cursor - (pageSize >> 1), shown.length - pageSize));
  const page = shown.slice(top, top + pageSize).map(({ name, note }, index) => {
    const box = unticked.has(name) ? '◯' : paint.green('◉');
    const [pointer, label] = top + index === cursor ? ['❯', paint.cyan(printable(name))] : [' ', printable(name)];
    return `${pointer}${box} ${label}${note ? paint.dim(` (${note})`) : ''}`;
  });
  const status = `${tally} chosen${search ? `, ${shown.length} shown` : ''}`;
  return [`${prefix} ${paint.bold(message)} ${search}`, [...page, paint.dim(status), paint.dim(KEYS)].join('\n')];
});
