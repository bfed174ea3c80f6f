import type { Column, Relation } from '../../catalog/snapshot.js';
import type { RolePolicy } from '../../policy/policy.js';
import { classify, personalColumns } from '../../policy/sensitive.js';
import type { Hiding } from './hiding.js';
import type { Match, Read } from './selection.js';

/** Why the role's `withhold` keeps each of a relation's columns back. A child is judged along with its parents. */
export function sensitiveColumns(role: RolePolicy, relation: Relation, hiding: Hiding): Map<string, string> {
  const reasons = new Map<string, string>();
  for (const each of [...hiding.ancestors(relation), relation]) {
    if (role.withhold.includes('personal'))
      for (const [name, reason] of personalColumns(each)) reasons.set(name, reason);
    if (role.withhold.includes('secrets'))
      for (const [name, reason] of classify(each).secrets) reasons.set(name, reason);
  }
  return reasons;
}

export function chooseColumns(
  role: RolePolicy,
  relation: Relation,
  { columns: listed, masks }: Match,
  hiding: Hiding,
): Pick<Read, 'columns' | 'withheld' | 'overridden'> {
  const hidden = hiding.columns(relation);
  const sensitive = sensitiveColumns(role, relation, hiding);
  for (const name of hiding.maskedAbove(relation)) sensitive.set(name, 'masked in its parent');
  if (hidden.size + sensitive.size + relation.generated.length === 0 && !listed)
    return { columns: relation.columns, withheld: [], overridden: [] };
  const chosen = (name: string) => masks.has(name) || listed?.includes(name) === true;

  function ownReason({ name }: Column): string | undefined {
    if (hidden.has(name)) return 'hidden';
    if (listed && !listed.includes(name)) return 'not under columns';
    return chosen(name) ? undefined : sensitive.get(name);
  }

  function sourceReason(column: Column): string | undefined {
    for (const link of relation.generated) {
      const source = link.column === column.number && relation.columns.find(({ number }) => number === link.source);
      if (!source) continue;
      // Listing it overrides only what listing its source would.
      const firm = hidden.has(source.name) || (masks.has(source.name) && !masks.has(column.name));
      const kept = firm || (!chosen(column.name) && ownReason(source));
      const why = sensitive.get(source.name);
      if (why) sensitive.set(column.name, why);
      if (kept) return `generated from ${source.name}`;
    }
    return undefined;
  }

  const columns: Column[] = [];
  const withheld: Read['withheld'][number][] = [];
  for (const column of relation.columns) {
    const reason = ownReason(column) ?? sourceReason(column);
    if (reason) withheld.push({ column: column.name, reason });
    else columns.push(column);
  }
  const overridden = columns.map(({ name }) => name).filter((name) => sensitive.has(name) && !masks.has(name));
  return { columns, withheld, overridden };
}
