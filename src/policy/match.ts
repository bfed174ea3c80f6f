import { type Matching, maskText, matchColumns, type Read } from './match-columns.js';
import { type Hidden, matchHide } from './match-hide.js';
import { ambiguous, isPattern, type Named, NameIndex, nameOf, preferTyped } from './name-index.js';
import { nameProblem, type Part, policyName, spell, splitName } from './names.js';
import type { Diagnostic, ReadRule, RolePolicy } from './policy.js';
import { PolicyError } from './policy-error.js';

export type { Named } from './name-index.js';
export { policyName };

export interface Matches<T> extends Hidden<T> {
  /** Hidden tables included. Columns and masks go by their real names. */
  readonly read: Map<T, Read>;
  /** Warnings: names, patterns and listed columns under `read` that match nothing. */
  readonly missing: Diagnostic[];
}

/**
 * Resolves a role's names, or throws one `PolicyError` with every fault. A relation for which `patternsMatch` is false
 * is read only by its full name.
 */
export function matchNames<T extends Named>(
  role: RolePolicy,
  relations: readonly T[],
  patternsMatch: (relation: T) => boolean,
): Matches<T> {
  const index = new NameIndex(relations);
  const errors: Diagnostic[] = [];
  const missing: Diagnostic[] = [];
  const hidden = matchHide(role.hide, index, errors);
  const matching: Matching<T> = { index, hiddenColumns: hidden.hiddenColumns, errors, missing };
  const fail = (rule: ReadRule, problem = '') => errors.push({ message: `read: ${problem}`, at: rule.name.at });

  const resolved: { rule: ReadRule; exact: boolean; tables: T[] }[] = [];
  const unmatched: { rule: ReadRule; parts: Part[] }[] = [];
  for (const rule of role.read) {
    const { text } = rule.name;
    const parts = splitName(text);
    if (!parts || parts.length > 2) {
      fail(rule, nameProblem(text, 'read'));
      continue;
    }
    const exact = !isPattern(parts);
    // Otherwise `users` would come to mean auth.users on the day that public.users is dropped.
    const found = index.tables(parts).filter((table) => (exact && parts.length === 2) || patternsMatch(table));
    const tables = preferTyped(found, parts);
    const oneSchema = parts.length === 1 || !isPattern(parts.slice(0, 1));
    const schemas = new Set(tables.map((table) => table.schema));
    if (tables.length === 0) unmatched.push({ rule, parts });
    else if (exact && tables.length > 1) fail(rule, ambiguous(text, tables.map(nameOf)));
    else if (oneSchema && schemas.size > 1) {
      fail(
        rule,
        ambiguous(
          text,
          [...schemas].map((schema) => spell([[schema], ...parts.slice(-1)])),
        ),
      );
    } else resolved.push({ rule, exact, tables });
  }

  const read = new Map<T, Read>();
  for (const { rule, exact, tables } of resolved.sort((a, b) => Number(b.exact) - Number(a.exact))) {
    const rivals = new Set<ReadRule>();
    for (const [table, entry] of matchColumns(rule, exact, tables, matching)) {
      const earlier = read.get(table);
      if (!earlier) read.set(table, entry);
      if (!earlier || earlier.exact !== exact || hidden.hiddenTables.has(table)) continue;
      if (rivals.has(earlier.rule) || terms(earlier) === terms(entry)) continue;
      rivals.add(earlier.rule);
      const fix = exact ? 'Join the two.' : 'Name that table exactly, or narrow one pattern.';
      fail(rule, `"${rule.name.text}" and "${earlier.rule.name.text}" disagree about ${nameOf(table)}. ${fix}`);
    }
  }

  const restricts = (rule: ReadRule) => Boolean(rule.columns || rule.masks.length > 0 || typeof rule.rows === 'object');
  for (const { rule, parts } of unmatched.sort((a, b) => Number(restricts(b.rule)) - Number(restricts(a.rule)))) {
    const { hint, tables } = index.suggest(parts);
    const problem = `no table ${isPattern(parts) ? 'matches ' : ''}"${rule.name.text}".${hint}`;
    const instead = tables
      .map((table) => (hidden.hiddenTables.has(table) ? undefined : read.get(table)))
      .find((entry) => entry && !entry.exact && !restricts(entry.rule));
    // The one way in which a missing name can leak: its limits lapse, and a pattern reads the table without them.
    if (restricts(rule) && instead) {
      fail(
        rule,
        `${problem} "${instead.rule.name.text}" would read that without these limits. Correct or remove the name.`,
      );
    } else missing.push({ message: `read: ${problem}`, at: rule.name.at });
  }

  if (errors.length > 0) throw new PolicyError(errors);
  return { read, ...hidden, missing: missing.sort((a, b) => (a.at?.line ?? 0) - (b.at?.line ?? 0)) };
}

const terms = ({ rule, columns, masks }: Read) =>
  JSON.stringify([
    columns?.toSorted(),
    typeof rule.rows === 'object' ? `(${rule.rows.text})` : rule.rows,
    [...masks].map(([column, mask]) => [column, maskText(mask)]).sort(),
    rule.view,
  ]);
