// init judges nothing itself: it puts a draft policy to the planner and reads the answer.

import type { Relation } from '../catalog/snapshot.js';
import { Acceptances } from '../plan/acceptances.js';
import type { PlanInput } from '../plan/context.js';
import { type Context, contextOf } from '../plan/context.js';
import type { Needs } from '../plan/plan.js';
import { planApply } from '../plan/plan-apply.js';
import { candidates, isUsersOwn, type Read, type Selection, selectReads } from '../plan/reads/selection.js';
import { nameOf } from '../policy/name-index.js';
import { policyName } from '../policy/names.js';
import type { Policy, ReadRule, RolePolicy } from '../policy/policy.js';

/** Columns to keep back, each with its reason. */
export type Held = ReadonlyMap<Relation, ReadonlyMap<string, string>>;

/** What a generated policy can name. Partitions go with their parents. */
export const ownRelations = ({ snapshot, provider }: PlanInput): Relation[] =>
  candidates(snapshot).filter((each) => isUsersOwn({ provider }, each) && !each.partition);

const restated = ({ relation, columns, condition, masks, viaView }: Read, held: Held): ReadRule => ({
  name: { text: nameOf(relation) },
  columns: columns.flatMap(({ name }) => (held.get(relation)?.has(name) ? [] : { text: policyName(name) })),
  rows: condition ?? 'all',
  masks: [...masks].flatMap(([name, mask]) =>
    held.get(relation)?.has(name) ? [] : { column: { text: policyName(name) }, mask },
  ),
  view: viaView,
});

export interface Question {
  /** These come under a pattern, whose safety rules an exact name would skip. */
  readonly open: Iterable<Relation>;
  readonly rows: boolean;
  readonly held: Held;
}

export class Draft {
  readonly context: Context;

  constructor(
    readonly input: PlanInput,
    readonly role: RolePolicy,
    /** Tables that the role reads already, on terms that stay as they are. */
    private readonly settled: readonly Read[] = [],
  ) {
    this.context = contextOf(input, [role.name]);
  }

  select(question: Question): Selection {
    const [policy, role] = this.policy(question);
    return selectReads(this.context, policy, role, new Acceptances([]));
  }

  /** What the connected role lacks to open each table that it cannot. */
  obstacles(question: Question, { reads }: Selection): Map<Relation, Needs> {
    const found = new Map<Relation, Needs>();
    if (reads.size === 0) return found;
    const byLabel = new Map<string, Needs>();
    for (const { table, statements } of planApply(this.input, this.policy(question)[0], true).steps) {
      for (const { change, needs, direction } of statements) {
        const schema = change.kind === 'grant' && change.object.kind === 'schema' && change.object.label;
        if (needs && direction === 'opens' && (table ?? schema)) byLabel.set(table ?? `${schema}.*`, needs);
      }
    }
    for (const { relation } of reads.values()) {
      const schema = this.context.database.schemas.get(relation.schema);
      const needs = byLabel.get(relation.label) ?? byLabel.get(`${schema?.label}.*`);
      if (needs) found.set(relation, needs);
    }
    return found;
  }

  private policy({ open, rows, held }: Question): [Policy, RolePolicy] {
    const shown = new Set([...open, ...this.settled.map((read) => read.relation)]);
    const hidden = [
      ...ownRelations(this.input).flatMap((each) => (shown.has(each) ? [] : nameOf(each))),
      ...[...held].flatMap(([{ schema, name }, columns]) =>
        [...columns.keys()].map((column) => policyName(schema, name, column)),
      ),
    ];
    const role: RolePolicy = {
      ...this.role,
      read: [
        ...this.settled.map((read) => restated(read, held)),
        { name: { text: '*.*' }, masks: [], view: false, ...(rows && { rows: 'all' }) },
      ],
      hide: [...this.role.hide, ...hidden.map((text) => ({ name: { text }, optional: false }))],
    };
    return [{ origin: 'file', rls: 'auto', roles: [role], accept: [] }, role];
  }
}
