import { liveViews, perviousViews, routinesBehind, sourcesOf, type Use, usesOf } from '../../access/lineage.js';
import { columnsHeld, holdsAny, rowSecurityApplies } from '../../access/roles.js';
import { viewBarrier, viewExposes } from '../../access/rules/published-view.js';
import { PUBLIC } from '../../catalog/acl.js';
import type { Column, Relation, Routine, Securable } from '../../catalog/snapshot.js';
import { unique } from '../../collections.js';
import type { RolePolicy } from '../../policy/policy.js';
import { classify } from '../../policy/sensitive.js';
import { ident } from '../../quote.js';
import type { Context } from '../context.js';
import { sensitiveColumns } from './columns.js';
import type { Hiding } from './hiding.js';
import type { Objection, Read } from './selection.js';

export const isPublic = (object: Securable, privilege: 'SELECT' | 'EXECUTE'): boolean =>
  object.acl.some((grant) => grant.grantee === PUBLIC && grant.privilege === privilege);

const showsPlainly = (read: Read | undefined, column: string) =>
  read !== undefined && !read.masks.has(column) && read.columns.some(({ name }) => name === column);

/** Decides on views, materialized views and foreign tables, which can show what the policy withholds elsewhere. */
export class ViewJudge {
  private readonly routinesOf: (view: Relation) => Routine[];
  private readonly leaks = new Map<Relation, string | undefined>();

  constructor(
    private readonly context: Context,
    private readonly role: RolePolicy,
    private readonly hiding: Hiding,
    private readonly readOf: (relation: Relation) => Read | undefined,
  ) {
    this.routinesOf = routinesBehind(context.database);
  }

  objection(relation: Relation, exact: boolean, viaView: boolean): Objection | undefined {
    const broken = this.broken(relation);
    if (broken) return { kind: 'skip', reason: broken };
    if (exact) return this.named(relation, viaView);
    if (relation.partition) return { kind: 'silent' };
    if (relation.form !== 'view') return { kind: 'skip', reason: `is a ${relation.form}; name it to include it` };
    const routine = this.routinesOf(relation).find((each) => each.definer || !isPublic(each, 'EXECUTE'));
    const calls =
      routine && `calls ${routine.label}, which ${routine.definer ? 'is SECURITY DEFINER' : 'the role may not run'}`;
    const secret = this.role.withhold.includes('secrets') ? classify(relation).secretTable : undefined;
    const reason = calls ?? secret ?? this.leak(relation);
    return reason === undefined ? undefined : { kind: 'skip', reason };
  }

  /** Naming a view is how a slice is published, but the view may have been redefined since it was named. */
  publishes(relation: Relation): string | undefined {
    const reason = relation.view && this.leak(relation);
    return (
      reason &&
      `${ident(this.role.name)} reads ${relation.form} ${relation.label} because it is named, although it ${reason}.`
    );
  }

  /** A view whose owner has lost a privilege that it needs fails for everyone. */
  private broken(top: Relation): string | undefined {
    const { database, graph } = this.context;
    for (const view of liveViews(top, database)) {
      for (const { relation, columns } of view.view?.invoker ? [] : usesOf(view.view, database)) {
        const owner = graph.principal(view.owner);
        const held = columnsHeld(owner, relation, 'SELECT');
        const works = holdsAny(owner, relation, 'SELECT') && columns.every((column) => held.includes(column));
        if (!works) return `does not work: ${ident(view.owner)} cannot read ${relation.label}`;
      }
    }
    return undefined;
  }

  private named(view: Relation, viaView: boolean): Objection | undefined {
    const { database } = this.context;
    for (const each of liveViews(view, database)) {
      const reason = each.view?.invoker && this.leak(each);
      const which = each === view ? 'runs' : `rests on ${each.label}, which runs`;
      if (reason)
        return { kind: 'error', reason: `${which} with its reader's rights (security_invoker) and ${reason}` };
    }
    // A closure of ours may yet be undone for it.
    const closed = (routine: Routine) => this.context.ledger.entries.some(({ target }) => target === routine);
    const barred = this.routinesOf(view).find((each) => !isPublic(each, 'EXECUTE') && !closed(each));
    if (barred) return { kind: 'skip', reason: `calls ${barred.label}, which the role may not run` };

    const { uses, opaque } = sourcesOf(view, database);
    const exposed = unique([
      ...uses.flatMap((use) => this.withheldIn(use)),
      ...opaque.map(({ label }) => `whatever ${label} reads`),
    ]);
    const filtering = viaView ? undefined : this.pervious(view);
    const observations = [
      ...(exposed.length > 0 ? [viewExposes(view, exposed)] : []),
      ...(filtering ? [viewBarrier(view, filtering)] : []),
    ];
    return observations[0] && { kind: 'finding', reason: observations[0].message, observations };
  }

  private pervious(top: Relation): Relation | undefined {
    return perviousViews(top, this.context.database).find((each) => this.leak(each));
  }

  /** The hidden, masked and sensitive columns among those used. Columns that are merely unlisted may be published. */
  private withheldIn({ relation, columns }: Use): string[] {
    if (relation.builtin || this.hiding.table(relation)) return [relation.label];
    const read = this.readOf(relation);
    const hidden = this.hiding.columns(relation);
    const sensitive = sensitiveColumns(this.role, relation, this.hiding);
    const masked = this.hiding.masked(relation);
    const kept = ({ name }: Column) =>
      hidden.has(name) || masked.includes(name) || (sensitive.has(name) && !showsPlainly(read, name));
    const derived = ({ name, number }: Column) =>
      !showsPlainly(read, name) &&
      relation.generated.some(
        ({ column, source }) =>
          column === number && relation.columns.some((each) => each.number === source && kept(each)),
      );
    const child = this.hiding.descendants(relation).find((each) => this.hiding.table(each));
    const names = columns.filter((column) => kept(column) || derived(column)).map(({ name }) => name);
    return [...(child ? [child.label] : []), ...names.map((name) => `${relation.label}.${ident(name)}`)];
  }

  /** What the view would show that the role cannot read directly. */
  private leak(view: Relation): string | undefined {
    if (!this.leaks.has(view)) {
      this.leaks.set(view, 'refers to itself');
      const uses = usesOf(view.view, this.context.database);
      this.leaks.set(view, uses.map((use) => this.leakOf(view, use)).find(Boolean));
    }
    return this.leaks.get(view);
  }

  private leakOf(view: Relation, use: Use): string | undefined {
    const { relation: base, columns } = use;
    const invoker = view.view?.invoker === true;
    const owner = this.context.graph.principal(view.owner);
    if (!invoker && rowSecurityApplies(owner, base))
      return `runs as ${ident(view.owner)}, whom ${base.label} filters by row`;
    const read = this.readOf(base);
    if (!read) {
      if (base.extension !== null && isPublic(base, 'SELECT') && !base.rowSecurity) return undefined;
      const passable = base.form === 'view' && !invoker && this.withheldIn(use).length === 0;
      return passable ? this.leak(base) : `reads ${base.label}, which the role cannot`;
    }
    if (invoker && read.viaView) return `reads ${base.label}, which the role gets only through a view`;
    if (read.viaView && this.pervious(base)) return `would let a query past the filter of ${base.label}`;
    if (read.condition && !invoker) return `would show every row of ${base.label}`;
    const column = columns.find(({ name }) => !showsPlainly(read, name));
    return column && `uses ${base.label}.${ident(column.name)}, which is withheld`;
  }
}
