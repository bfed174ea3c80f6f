import { ambiguous, isPattern, type Named, type NameIndex, nameOf, preferTyped } from './name-index.js';
import { fold, literalOf, nameProblem, type Part, policyName, spell, splitName } from './names.js';
import type { Diagnostic, HideRule } from './policy.js';

export interface Hidden<T> {
  readonly hiddenTables: Set<T>;
  readonly hiddenColumns: Map<T, Set<string>>;
}

/** A pattern hides its matches in every letter case: hiding too much is the safe mistake. */
export function matchHide<T extends Named>(
  rules: readonly HideRule[],
  index: NameIndex<T>,
  errors: Diagnostic[],
): Hidden<T> {
  const hiddenTables = new Set<T>();
  const hiddenColumns = new Map<T, Set<string>>();

  function hide({ name: { text }, optional }: HideRule): string | undefined {
    const parts = splitName(text);
    if (!parts || parts.length > 3) return nameProblem(text, 'hide');
    const [tableParts, column] = [parts.slice(0, 2), parts[2]];
    const found = index.tables(tableParts);
    const tables = isPattern(tableParts) ? found : preferTyped(found, tableParts);
    if (!isPattern(tableParts) && tables.length > 1) return ambiguous(text, tables.map(nameOf));

    if (!column) {
      for (const table of tables) hiddenTables.add(table);
      if (tables.length > 0) return undefined;
      // `optional` is for what does not exist yet. It must not excuse a column written as if it were a table.
      const asColumn = optional && (parts.length === 1 || isPattern(parts)) ? '' : columnHint(parts, index);
      return optional && !asColumn ? undefined : `no table "${text}".${asColumn || index.suggest(parts).hint}`;
    }

    const folded = column.map(fold);
    let matched = false;
    for (const table of tables) {
      let names = index.columns(table, folded);
      if (names.length > 1 && !isPattern(parts)) {
        const typed = names.filter((name) => name === literalOf(column));
        if (typed.length === 0) return ambiguous(text, names);
        names = typed;
      }
      for (const name of names) hiddenColumns.set(table, (hiddenColumns.get(table) ?? new Set()).add(name));
      matched ||= names.length > 0;
    }
    if (matched || optional) return undefined;
    const prefix = spell(tableParts);
    if (tables.length === 0) return `no table "${prefix}" for "${text}".${index.suggest(tableParts).hint}`;
    const meant = index.nearestColumn(column.join(''), tables);
    return `no column "${text}".${meant === undefined ? '' : ` Did you mean "${prefix}.${policyName(meant)}"?`}`;
  }

  for (const rule of rules) {
    const problem = hide(rule);
    if (!problem) continue;
    const way =
      problem.startsWith('no ') && !problem.endsWith('?') ? ' If it may be absent, write { optional: NAME }.' : '';
    errors.push({ message: `hide: ${problem}${way}`, at: rule.name.at });
  }
  return { hiddenTables, hiddenColumns };
}

/** `users.email` and `phone` are how people name columns in SQL, but here they name tables. */
function columnHint<T extends Named>(parts: readonly Part[], index: NameIndex<T>): string {
  const [column = [], table = ['', '']] = parts.toReversed();
  if ((parts.length === 1 || isPattern([table])) && !index.maySuggest()) return '';
  const folded = column.map(fold);
  const owner = index.tables([table]).find((relation) => index.columns(relation, folded).length > 0);
  if (!owner) return '';
  const schema = isPattern([table]) ? '*' : policyName(owner.schema);
  return ` A column takes three parts. Did you mean "${schema}.${spell([table, column])}"?`;
}
