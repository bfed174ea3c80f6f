import { ancestorsOf } from '../../access/lineage.js';
import type { Database, Relation } from '../../catalog/snapshot.js';
import type { Matches } from '../../policy/match.js';

const NO_COLUMNS: ReadonlySet<string> = new Set();

/** `hide`, carried along inheritance: a child's rows are also its parent's. */
export class Hiding {
  private readonly children = new Map<Relation, Relation[]>();

  constructor(
    private readonly database: Database,
    private readonly matches: Matches<Relation>,
  ) {
    for (const relation of database.relations.values()) {
      for (const ancestor of ancestorsOf(relation, database)) {
        const list = this.children.get(ancestor) ?? [];
        list.push(relation);
        this.children.set(ancestor, list);
      }
    }
  }

  ancestors(relation: Relation): Relation[] {
    return ancestorsOf(relation, this.database);
  }

  descendants(relation: Relation): readonly Relation[] {
    return this.children.get(relation) ?? [];
  }

  table(relation: Relation): boolean {
    const { hiddenTables } = this.matches;
    return hiddenTables.has(relation) || this.ancestors(relation).some((each) => hiddenTables.has(each));
  }

  columns(relation: Relation): ReadonlySet<string> {
    if (this.matches.hiddenColumns.size === 0) return NO_COLUMNS;
    const family = [relation, ...this.ancestors(relation), ...this.descendants(relation)];
    return new Set(family.flatMap((each) => [...(this.matches.hiddenColumns.get(each) ?? [])]));
  }

  /** Columns that the policy masks anywhere in the family. */
  masked(relation: Relation): string[] {
    const family = [relation, ...this.descendants(relation)];
    return [
      ...this.maskedAbove(relation),
      ...family.flatMap((each) => [...(this.matches.read.get(each)?.masks.keys() ?? [])]),
    ];
  }

  /** Columns that the policy masks in a parent, whose values a child would show in full. */
  maskedAbove(relation: Relation): string[] {
    return this.ancestors(relation).flatMap((each) => [...(this.matches.read.get(each)?.masks.keys() ?? [])]);
  }
}
