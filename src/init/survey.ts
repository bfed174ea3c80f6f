import { mayHoldText } from '../access/free-text.js';
import { isTable } from '../access/lineage.js';
import { outsiderText } from '../access/outsiders.js';
import type { Relation } from '../catalog/snapshot.js';
import { compareText } from '../collections.js';
import type { Needs } from '../plan/plan.js';
import { sensitiveColumns } from '../plan/reads/columns.js';
import { candidates, type Read, type Selection } from '../plan/reads/selection.js';
import { hasOwnRowSecurity } from '../plan/reads/table-reads.js';
import { matchHide } from '../policy/match-hide.js';
import { NameIndex } from '../policy/name-index.js';
import { classify } from '../policy/sensitive.js';
import { ident } from '../quote.js';
import { list } from '../words.js';
import type { Draft, Held } from './draft.js';
import type { Template } from './templates.js';

/** What the file says about one table or view. */
export interface Entry {
  readonly relation: Relation;
  /** All but `read` and `hidden` are written commented out: for their rows, by choice, or for a reason of their own. */
  readonly status: 'read' | 'hidden' | 'rows' | 'unchosen' | 'unsafe' | 'ungrantable';
  readonly reason?: string;
  readonly rows: boolean;
  readonly columns?: readonly string[];
  readonly withheld: Read['withheld'];
  /** Columns that only an entry under `hide` keeps back. */
  readonly hide: ReadonlyMap<string, string>;
}

export interface Choices {
  /** With the reason, which all that share it are listed under. */
  readonly unchosen: ReadonlyMap<Relation, string>;
  readonly rows: boolean;
  /** By the sample. */
  readonly found: Held;
}

const reasonsOf = ({ skipped }: Selection) => new Map(skipped.map(({ table, reason }) => [table, reason]));

/** What one role could be given of these relations, and why not the rest. */
export class Survey {
  /** What a pattern would read if every row were allowed, less what the admin cannot grant. */
  readonly offered: readonly Relation[];
  readonly needRows: ReadonlySet<Relation>;
  readonly obstacles: ReadonlyMap<Relation, Needs>;
  private readonly hidden = new Map<Relation, string>();
  private readonly held = new Map<Relation, Map<string, string>>();
  private readonly widest: Selection;

  constructor(
    private readonly draft: Draft,
    private readonly template: Template,
    private readonly relations: readonly Relation[],
  ) {
    const ruled = matchHide(template.role.hide, new NameIndex(candidates(draft.context)), []);
    const byTemplate = `not for the ${template.name} template`;
    for (const relation of relations) {
      const secret = draft.role.withhold.includes('secrets') ? classify(relation).secretTable : undefined;
      if (secret || ruled.hiddenTables.has(relation)) this.hidden.set(relation, secret ?? byTemplate);
      const columns = [...(ruled.hiddenColumns.get(relation) ?? [])];
      if (columns.length > 0) this.held.set(relation, new Map(columns.map((name) => [name, byTemplate])));
    }
    const question = { open: relations.filter((each) => !this.hidden.has(each)), rows: true, held: this.held };
    this.widest = draft.select(question);
    this.obstacles = relations.length > 0 ? draft.obstacles(question, this.widest) : new Map();
    const { reads } = draft.select({ ...question, rows: false });
    const readable = relations.filter(({ oid }) => this.widest.reads.has(oid));
    this.needRows = new Set(readable.filter((each) => isTable(each) && !reads.has(each.oid)));
    this.offered = readable.filter((each) => !this.obstacles.has(each) && !this.textObjection(each));
  }

  entries({ unchosen, rows, found }: Choices): Entry[] {
    const { input, context, role } = this.draft;
    const held = new Map<Relation, ReadonlyMap<string, string>>(this.held);
    for (const [relation, columns] of found) held.set(relation, new Map([...(held.get(relation) ?? []), ...columns]));
    const open = this.offered.filter((each) => !unchosen.has(each) && (rows || !this.needRows.has(each)));
    const final = this.draft.select({ open, rows, held });
    const [always, now] = [reasonsOf(this.widest), reasonsOf(final)];
    const writable = outsiderText(input.snapshot, this.template.noText ? input.provider.outsiderRoles : []);

    const verdict = (relation: Relation): Pick<Entry, 'status' | 'reason'> => {
      const needs = this.obstacles.get(relation);
      if (this.hidden.has(relation)) return { status: 'hidden', reason: this.hidden.get(relation) };
      if (unchosen.has(relation)) return { status: 'unchosen', reason: unchosen.get(relation) };
      if (needs) return { status: 'ungrantable', reason: `only ${needs.who} can grant it` };
      const objection = always.get(relation.label) ?? this.textObjection(relation);
      if (!objection && !rows && this.needRows.has(relation)) return { status: 'rows' };
      const reason = objection ?? now.get(relation.label);
      if (reason === undefined) return { status: 'read' };
      return { status: 'unsafe', reason: reason === 'hidden' ? 'inherits from a table that is left out' : reason };
    };

    const entryOf = (relation: Relation): Entry => {
      const { status, reason } = verdict(relation);
      const read = final.reads.get(relation.oid) ?? this.widest.reads.get(relation.oid);
      const hide = (status !== 'hidden' && held.get(relation)) || new Map<string, string>();
      const withheld = new Map([
        ...(read?.withheld.map((each) => [each.column, each.reason] as const) ??
          sensitiveColumns(role, relation, final.hiding)),
        ...hide,
      ]);
      const outsiders = writable.get(relation);
      for (const { name } of this.template.noText ? relation.columns.filter(mayHoldText) : []) {
        const writers = outsiders?.columns.includes(name) && list(outsiders.writers.map(ident));
        if (!withheld.has(name)) withheld.set(name, writers ? `text that ${writers} can write` : 'free text');
      }
      const columns = relation.columns.flatMap(({ name }) => (withheld.has(name) ? [] : name));
      // A view may be redefined, and an exact name would then take whatever columns it has gained.
      const listed = this.template.noText || (status === 'read' && !isTable(relation));
      return {
        relation,
        ...(status === 'read' && columns.length === 0
          ? { status: 'unsafe', reason: 'has no column left to read' }
          : { status, reason }),
        rows: this.needRows.has(relation) || hasOwnRowSecurity(context, relation),
        columns: listed ? columns : undefined,
        withheld: [...withheld].map(([column, reason]) => ({ column, reason })),
        hide,
      };
    };
    return this.relations
      .map(entryOf)
      .sort(
        (a, b) => compareText(a.relation.schema, b.relation.schema) || compareText(a.relation.name, b.relation.name),
      );
  }

  private textObjection(relation: Relation): string | undefined {
    return this.template.noText && !isTable(relation) ? 'is a view, which can be redefined to show text' : undefined;
  }
}
