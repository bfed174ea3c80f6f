import { ambiguous, type Named, type NameIndex, nameOf } from './name-index.js';
import { columnName, fold, policyName } from './names.js';
import type { Diagnostic, Mask, ReadRule, Written } from './policy.js';

export interface Read {
  readonly rule: ReadRule;
  readonly exact: boolean;
  readonly columns?: readonly string[];
  readonly masks: ReadonlyMap<string, Mask>;
}

export interface Matching<T extends Named> {
  readonly index: NameIndex<T>;
  readonly hiddenColumns: ReadonlyMap<T, ReadonlySet<string>>;
  readonly errors: Diagnostic[];
  readonly missing: Diagnostic[];
}

export const maskText = (mask: Mask): string => (typeof mask === 'string' ? mask : `(${mask.text})`);

/** What a rule's `columns` and `mask` come to in each of the tables that its name matches. */
export function matchColumns<T extends Named>(
  rule: ReadRule,
  exact: boolean,
  tables: readonly T[],
  { index, hiddenColumns, errors, missing }: Matching<T>,
): (readonly [T, Read])[] {
  const reads = tables.map((table) => ({ table, columns: new Set<string>(), masks: new Map<string, Mask>() }));

  function find(key: string, { text, at }: Written, everyCase: boolean, absent: Diagnostic[]) {
    const typed = columnName(text);
    const folded = [fold(typed)];
    const found: { read: (typeof reads)[number]; name: string }[] = [];
    for (const read of reads) {
      let names = index.columns(read.table, folded);
      if (names.length > 1 && !everyCase) {
        if (names.includes(typed)) names = [typed];
        else errors.push({ message: `${key}: in ${nameOf(read.table)}, ${ambiguous(text, names)}`, at });
      }
      for (const name of names) found.push({ read, name });
    }
    if (found.length > 0) return found;
    const meant = index.nearestColumn(typed, tables);
    const hint = meant === undefined ? '' : ` Did you mean "${policyName(meant)}"?`;
    absent.push({ message: `${key}: no column "${text}" in ${rule.name.text}.${hint}`, at });
    return found;
  }

  for (const column of rule.columns ?? []) {
    const found = find('columns', column, false, missing);
    for (const { read, name } of found) read.columns.add(name);
    // Under a pattern, hiding the column in some of the tables is an exception and not a contradiction.
    if (found.length > 0 && found.every(({ read, name }) => hiddenColumns.get(read.table)?.has(name))) {
      const message = `columns: "${column.text}" of ${rule.name.text} is also under hide. Remove it from one of them.`;
      errors.push({ message, at: column.at });
    }
  }

  for (const { column, mask } of rule.masks) {
    const fail = (problem: string) => errors.push({ message: `mask: "${column.text}" ${problem}`, at: column.at });
    const found = find('mask', column, !exact, errors);
    const shown = found.filter(({ read, name }) => !rule.columns || read.columns.has(name));
    if (found.length > 0 && shown.length === 0) fail('is not under columns. Add it there, or remove the mask.');
    for (const { read, name } of shown) {
      if (maskText(read.masks.get(name) ?? mask) !== maskText(mask)) fail('has two masks. Keep one.');
      read.masks.set(name, mask);
    }
  }

  return reads.map(({ table, columns, masks }) => [
    table,
    rule.columns ? { rule, exact, columns: [...columns], masks } : { rule, exact, masks },
  ]);
}
