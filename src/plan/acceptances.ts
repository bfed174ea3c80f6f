import { sameIdKey } from '../access/finding.js';
import type { Acceptance, Diagnostic } from '../policy/policy.js';
import { didYouMean } from '../suggest.js';

/** The policy's `accept` entries, remembering which of them met a finding. */
export class Acceptances {
  private readonly byId: ReadonlyMap<string, Acceptance>;
  private readonly used = new Set<Acceptance>();

  constructor(entries: readonly Acceptance[]) {
    this.byId = new Map(entries.map((entry) => [sameIdKey(entry.finding), entry]));
  }

  find(id: string): Acceptance | undefined {
    const entry = this.byId.size === 0 ? undefined : this.byId.get(sameIdKey(id));
    if (entry) this.used.add(entry);
    return entry;
  }

  ids(): string[] {
    return [...this.byId.keys()].sort();
  }

  stale(ids: readonly string[]): Diagnostic[] {
    return [...this.byId.values()]
      .filter((entry) => !this.used.has(entry))
      .map(({ finding, at }) => ({
        message: `accept: there is no finding "${finding}".${didYouMean(finding, ids) || ' Remove the entry.'}`,
        at,
      }));
  }
}
