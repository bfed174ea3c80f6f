import { nearest } from '../suggest.js';
import { fold, literalOf, matchesPart, type Part, policyName, spell } from './names.js';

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

  /** What a name or pattern with no match was probably meant to be, and the relations which that would match. */
  suggest(parts: readonly Part[]): { hint: string; tables: readonly T[] } {
    const meant = this.maySuggest()
      ? isPattern(parts)
        ? this.#nearestPattern(parts)
        : this.#nearestName(parts)
      : undefined;
    return meant ? { hint: ` Did you mean "${spell(meant)}"?`, tables: this.tables(meant) } : { hint: '', tables: [] };
  }

  #nearestName(parts: readonly Part[]): Part[] | undefined {
    const typed = parts.flat();
    this.#byFullName ??= new Map(this.#relations.map((relation) => [`${relation.schema}.${relation.name}`, relation]));
    const table =
      this.#byFullName.get((typed.length > 1 && nearest(typed.join('.'), this.#byFullName.keys())) || '') ??
      this.#byName.get(nearest(typed.at(-1) ?? '', this.#byName.keys()) ?? '')?.[0];
    return table && [[table.schema], [table.name]];
  }

  /** Only a part without a star can be corrected. */
  #nearestPattern([schema = [], table]: readonly Part[]): Part[] | undefined {
    if (!table) return undefined;
    const fixSchema = literalOf(schema) !== undefined;
    const typed = literalOf(fixSchema ? schema : table);
    if (typed === undefined) return undefined;
    const meant = nearest(
      typed,
      new Set(this.#relations.map((relation) => (fixSchema ? relation.schema : relation.name))),
    );
    if (meant === undefined || fold(meant) === fold(typed)) return undefined;
    return fixSchema ? [[meant], table] : [schema, [meant]];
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
