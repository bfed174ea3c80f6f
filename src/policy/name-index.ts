import { fold, literalOf, matchesPart, type Part, policyName } from './names.js';
import { nearest } from './suggest.js';

export interface Named {
  readonly schema: string;
  readonly name: string;
  readonly columns: readonly { readonly name: string }[];
}

export const nameOf = (relation: Named): string => policyName(relation.schema, relation.name);

export const listed = (names: readonly string[]): string =>
  names
    .slice(0, 5)
    .map((name) => `"${name}"`)
    .join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '');

/** Each suggestion scans every name, so a policy aimed at the wrong database gets only its first ones. */
const MAX_SUGGESTIONS = 100;

export class NameIndex<T extends Named> {
  readonly #relations: readonly T[];
  readonly #byName = new Map<string, T[]>();
  readonly #folded = new Map<string, string>();
  #byFullName: Map<string, T> | undefined;
  #suggestions = 0;

  constructor(relations: readonly T[]) {
    this.#relations = relations;
    for (const relation of relations) {
      const key = this.#fold(relation.name);
      const namesakes = this.#byName.get(key);
      if (namesakes) namesakes.push(relation);
      else this.#byName.set(key, [relation]);
    }
  }

  #fold(name: string): string {
    let folded = this.#folded.get(name);
    if (folded === undefined) {
      folded = fold(name);
      this.#folded.set(name, folded);
    }
    return folded;
  }

  /** Every relation that `[schema, table]` or `[table]` matches, in any letter case. */
  tables(parts: readonly Part[]): T[] {
    const [table = [], schema] = parts.map((part) => part.map(fold)).reverse();
    const literal = literalOf(table);
    const named =
      literal === undefined
        ? this.#relations.filter((relation) => matchesPart(table, this.#fold(relation.name)))
        : (this.#byName.get(literal) ?? []);
    return named.filter((relation) => !schema || matchesPart(schema, this.#fold(relation.schema)));
  }

  /** Every column of `relation` that `folded` matches, in any letter case. */
  columns(relation: T, folded: Part): string[] {
    const found: string[] = [];
    for (const { name } of relation.columns) if (matchesPart(folded, this.#fold(name))) found.push(name);
    return found;
  }

  /** The relation that a name with no match was probably meant for. */
  nearestTable(parts: readonly Part[]): T | undefined {
    if (!this.maySuggest()) return undefined;
    const typed = parts.map((part) => part.join('*'));
    this.#byFullName ??= new Map(this.#relations.map((relation) => [`${relation.schema}.${relation.name}`, relation]));
    const full = typed.length > 1 ? nearest(typed.join('.'), this.#byFullName.keys()) : undefined;
    if (full !== undefined) return this.#byFullName.get(full);
    return this.#byName.get(nearest(typed.at(-1) ?? '', this.#byName.keys()) ?? '')?.[0];
  }

  /** ' Did you mean...' for a table name or pattern with no match, or ''. */
  hint(parts: readonly Part[], table: Named | undefined = this.nearestTable(parts)): string {
    if (table && literalOf(parts.at(-1) ?? []) !== undefined) return ` Did you mean "${nameOf(table)}"?`;
    const [schema, pattern] = parts.map((part) => part.join('*'));
    if (!schema || !pattern || !this.maySuggest()) return '';
    const meant = nearest(schema, new Set(this.#relations.map((relation) => relation.schema)));
    return meant === undefined || meant === schema ? '' : ` Did you mean "${policyName(meant)}.${pattern}"?`;
  }

  nearestColumn(typed: string, tables: readonly T[]): string | undefined {
    if (!this.maySuggest()) return undefined;
    const names = new Set<string>();
    for (const table of tables) for (const column of table.columns) names.add(column.name);
    return nearest(typed, names);
  }

  maySuggest(): boolean {
    return this.#suggestions++ < MAX_SUGGESTIONS;
  }
}

/** Of matches in any letter case, those in the case that was typed; failing that, all of them. */
export function preferTyped<T extends Named>(found: T[], parts: readonly Part[]): T[] {
  if (found.length < 2) return found;
  const [table = [], schema] = parts.toReversed();
  const typed = found.filter((r) => matchesPart(table, r.name) && (!schema || matchesPart(schema, r.schema)));
  return typed.length > 0 ? typed : found;
}

export const isPattern = (parts: readonly Part[]): boolean => parts.some((part) => part.length > 1);

export const ambiguous = (text: string, names: readonly string[]): string =>
  `"${text}" is ambiguous: it could be ${listed(names)}. Write the one you mean.`;
