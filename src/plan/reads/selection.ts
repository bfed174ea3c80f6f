import { idOf, type Observation } from '../../access/finding.js';
import { isTable } from '../../access/lineage.js';
import { isLedger, isOwnView } from '../../access/own-objects.js';
import type { Column, Oid, Relation } from '../../catalog/snapshot.js';
import { type Matches, matchNames } from '../../policy/match.js';
import type { Diagnostic, Expression, Mask, Policy, Position, RolePolicy } from '../../policy/policy.js';
import { PolicyError } from '../../policy/policy-error.js';
import type { Acceptances } from '../acceptances.js';
import type { Context } from '../context.js';
import { chooseColumns } from './columns.js';
import { Hiding } from './hiding.js';
import { tableObjection } from './table-reads.js';
import { ViewJudge } from './view-reads.js';

export type Match = NonNullable<ReturnType<Matches<Relation>['read']['get']>>;

/** One relation that a role is to read, and how. */
export interface Read {
  readonly relation: Relation;
  readonly columns: readonly Column[];
  readonly masks: ReadonlyMap<string, Mask>;
  readonly condition?: Expression;
  /** Served by a view of ours; the relation itself is then not granted. */
  readonly viaView: boolean;
  readonly withheld: readonly { readonly column: string; readonly reason: string }[];
  readonly overridden: readonly string[];
  readonly at?: Position;
}

export type Located = Observation & { readonly at?: Position };

export interface Selection {
  readonly role: RolePolicy;
  readonly reads: ReadonlyMap<Oid, Read>;
  readonly skipped: readonly { readonly table: string; readonly reason: string }[];
  readonly unlisted: readonly string[];
  readonly missing: readonly Diagnostic[];
  readonly observations: readonly Located[];
  /** What each named view shows that the role could not read otherwise. */
  readonly published: readonly string[];
  readonly hiding: Hiding;
}

/** Why a matched relation is not granted as it stands. Under a pattern each of these only skips it. */
export type Objection =
  | { readonly kind: 'skip' | 'error'; readonly reason: string }
  | { readonly kind: 'silent' }
  | { readonly kind: 'finding'; readonly reason: string; readonly observations: readonly Observation[] };

export const isUsersOwn = ({ provider }: Pick<Context, 'provider'>, relation: Relation): boolean =>
  relation.extension === null && !provider.platformSchemas.includes(relation.schema);

/** What a policy may name. */
export const candidates = ({ database }: Pick<Context, 'database'>): Relation[] =>
  [...database.relations.values()].filter(
    (relation) =>
      relation.kind === 'table' && !relation.builtin && !isLedger(relation) && !isOwnView(relation, database),
  );

/** Decides, from the policy and the catalog, exactly what one role reads. */
export function selectReads(context: Context, policy: Policy, role: RolePolicy, acceptances: Acceptances): Selection {
  const relations = candidates(context);
  const matches = matchNames(role, relations, (relation) => isUsersOwn(context, relation));
  const hiding = new Hiding(context.database, matches);
  const decided = new Map<Relation, Read | undefined>();
  const skipped = new Map<Relation, string>();
  const errors: Diagnostic[] = [];
  const observations: Located[] = [];
  const views = new ViewJudge(context, role, hiding, decide);

  function judge(relation: Relation, match: Match): Read | undefined {
    const { rule, exact, masks } = match;
    const { at } = rule.name;
    const skip = (reason: string) => void skipped.set(relation, reason);
    if (hiding.table(relation)) return relation.partition && !exact ? undefined : skip('hidden');

    const condition = rule.rows === 'all' ? undefined : rule.rows;
    const choice = chooseColumns(role, relation, match, hiding);
    const masked = new Map([...masks].filter(([name]) => choice.columns.some((column) => column.name === name)));
    const viaView = rule.view || masked.size > 0 || (condition !== undefined && !isTable(relation));
    const objection = isTable(relation)
      ? tableObjection(context, policy, role, relation, { match, matches, hiding, viaView, columns: choice.columns })
      : views.objection(relation, exact, viaView);

    if (objection?.kind === 'silent') return undefined;
    if (objection?.kind === 'finding') {
      if (!exact && !objection.observations.every((each) => acceptances.find(idOf(each))))
        return skip(objection.reason);
      observations.push(...objection.observations.map((each) => ({ ...each, at })));
    } else if (objection) {
      if (exact && objection.kind === 'error')
        errors.push({ message: `read: ${relation.label} ${objection.reason}`, at });
      return skip(objection.reason);
    }
    if (choice.columns.length === 0) return skip('has no column left to read');
    return { relation, ...choice, masks: masked, condition, viaView, at };
  }

  function decide(relation: Relation): Read | undefined {
    const match = matches.read.get(relation);
    if (match && !decided.has(relation)) {
      decided.set(relation, undefined);
      decided.set(relation, judge(relation, match));
    }
    return decided.get(relation);
  }

  const reads = new Map<Oid, Read>();
  for (const relation of relations) {
    const read = decide(relation);
    if (read) reads.set(relation.oid, read);
  }
  if (errors.length > 0) throw new PolicyError(errors);
  const unlisted = relations.filter(
    (each) => isUsersOwn(context, each) && !each.partition && !matches.read.has(each) && !hiding.table(each),
  );
  return {
    role,
    reads,
    skipped: relations.flatMap((each) => {
      const hidden = isUsersOwn(context, each) && matches.hiddenTables.has(each);
      const reason = skipped.get(each) ?? (hidden ? 'hidden' : undefined);
      return reason === undefined ? [] : { table: each.label, reason };
    }),
    unlisted: unlisted.map((each) => each.label),
    missing: matches.missing,
    observations,
    published: [...reads.values()].flatMap(({ relation }) => views.publishes(relation) ?? []),
    hiding,
  };
}
