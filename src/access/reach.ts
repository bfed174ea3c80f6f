import type { Call, Column, Database, Oid, Relation, Routine, RowPolicy, Tree } from '../catalog/snapshot.js';
import { groupBy } from '../collections.js';
import { ident } from '../quote.js';
import { isPolicyOf } from './own-objects.js';
import {
  anyRowPasses,
  columnsHeld,
  holds,
  type Principal,
  policiesFor,
  type RoleGraph,
  rowSecurityApplies,
} from './roles.js';

/** The grants that a plan is about to make, and the tables on which it gives the role its own row policies. */
export interface Planned {
  readonly schemas: ReadonlySet<string>;
  readonly columns: ReadonlyMap<Oid, ReadonlySet<string>>;
}

export interface Run {
  readonly routine: Routine;
  /** The routine whose EXECUTE privilege lets it run: itself, or an aggregate that it supports. */
  readonly gate: Routine;
  /** What calls it, where the principal cannot name it. */
  readonly via?: string;
}

/**
 * The relations and routines that one principal can get to. Schema USAGE only guards the looking up of names, so
 * anything that holds a stored reference (a view, an operator, a policy) leads past it.
 */
export class Reach {
  /** Relations on which the principal's own privileges are checked, each with what leads there if not its name. */
  readonly relations = new Map<Relation, string | undefined>();
  /** Those of them that a stored statement might write to. */
  readonly statementTargets = new Set<Relation>();
  readonly runs: Run[] = [];

  private readonly callsFrom: ReadonlyMap<string, readonly Call[]>;
  private readonly seen = new Set<string>();
  private readonly usableSchemas = new Set<string>();
  private readonly readableColumns = new Map<Relation, readonly Column[]>();

  constructor(
    readonly who: Principal,
    private readonly database: Database,
    private readonly graph: RoleGraph,
    /** Whether it can create objects of its own, temporary ones included. */
    readonly canCreate: boolean,
    private readonly planned?: Planned,
  ) {
    this.callsFrom = groupBy(database.calls, (call) => `${call.from} ${call.caller}`);
    for (const schema of database.schemas.values()) {
      if (holds(who, schema, 'USAGE') || planned?.schemas.has(schema.name)) this.usableSchemas.add(schema.name);
    }
    // Names first, so that `via` is set only where there is no direct way.
    const relations = [...database.relations.values()].filter((relation) => this.canUse(relation.schema));
    for (const relation of relations) this.relations.set(relation, undefined);
    const routines = [...database.routines.values()].filter((routine) => this.canName(routine));
    for (const routine of routines) this.record({ routine, gate: routine });
    for (const routine of routines) this.enter(routine, routine);
    for (const relation of relations) this.read(relation, undefined);
    for (const { schema, name, routine } of database.operators) {
      if (this.canUse(schema)) this.call(routine, `operator ${ident(schema)}.${name}`);
    }
    // A type's OID is enough to run its checks and casts, through `array_in` for one.
    for (const { from, routine } of database.calls) {
      if (from === 'cast' || from === 'domain') this.call(routine, `a ${from}`);
    }
  }

  canUse(schema: string): boolean {
    return this.usableSchemas.has(schema);
  }

  /** The columns that a SELECT would be allowed, if the principal got to the relation. */
  readable(relation: Relation): readonly Column[] {
    let columns = this.readableColumns.get(relation);
    if (!columns) {
      // Views can be made to refer to each other in a ring.
      this.readableColumns.set(relation, []);
      const held = this.selectable(this.who, relation);
      columns = held.length > 0 && this.viewWorks(relation) ? held : [];
      this.readableColumns.set(relation, columns);
    }
    return columns;
  }

  /** The SELECT policies that Postgres evaluates: a permissive `true` folds the other permissive ones away. */
  livePolicies(who: Principal, table: Relation): RowPolicy[] {
    if (!rowSecurityApplies(who, table)) return [];
    const policies = policiesFor(who, table, 'SELECT');
    const planned = who === this.who && this.planned?.columns.has(table.oid);
    if (!planned && !anyRowPasses(who, table, 'SELECT')) return [];
    const folded =
      planned ||
      policies.some((policy) => policy.permissive && (policy.using === true || isPolicyOf(who.name, policy)));
    return folded ? policies.filter((policy) => !policy.permissive) : policies;
  }

  private selectable(who: Principal, relation: Relation): readonly Column[] {
    const held = columnsHeld(who, relation, 'SELECT');
    const planned = who === this.who ? this.planned?.columns.get(relation.oid) : undefined;
    return planned ? relation.columns.filter((column) => planned.has(column.name) || held.includes(column)) : held;
  }

  private rightsOf(view: Relation): Principal {
    return view.view?.invoker ? this.who : this.graph.principal(view.owner);
  }

  private viewWorks(view: Relation, path: readonly Relation[] = []): boolean {
    if (view.form !== 'view' || !view.view) return true;
    if (path.includes(view)) return false;
    return view.view.reads.every(({ relation, columns }) => {
      const base = this.database.relations.get(relation);
      if (!base) return true;
      const held = this.selectable(this.rightsOf(view), base).map((column) => column.number);
      const needed = columns ?? base.columns.map((column) => column.number);
      if (base.columns.length > 0 && held.length === 0) return false;
      if (!needed.every((number) => held.includes(number))) return false;
      if (this.seen.has(`works ${base.oid}`)) return true;
      return this.viewWorks(base, [...path, view]) && !!this.seen.add(`works ${base.oid}`);
    });
  }

  private canName(routine: Routine): boolean {
    if (!this.canUse(routine.schema) || !holds(this.who, routine, 'EXECUTE')) return false;
    // A trigger function runs only as a trigger, on a table of the principal's own.
    return routine.returns === 'value' || (routine.returns === 'trigger' && this.canCreate);
  }

  private once(key: string): boolean {
    return !this.seen.has(key) && !!this.seen.add(key);
  }

  private read(relation: Relation, via: string | undefined): void {
    if (!this.relations.has(relation)) this.relations.set(relation, via);
    if (this.database.calls.length === 0 && !relation.view && relation.policies.length === 0) return;
    if (this.readable(relation).length === 0) return;
    this.expand(relation, this.who);
    if (this.canCreate && holds(this.who, relation, 'SELECT')) {
      this.follow('table', relation.oid, `a copy of ${relation.label}`);
    }
  }

  /** Functions are always checked against the principal, even where tables are checked against a view's owner. */
  private expand(relation: Relation, rights: Principal): void {
    if (!this.once(`expand ${relation.oid} ${rights.name}`)) return;
    if (relation.form === 'view' && relation.view) {
      const via = `view ${relation.label}`;
      this.follow('view', relation.oid, via);
      this.descend(relation.view, this.rightsOf(relation), via);
    }
    if (relation.policies.length === 0) return;
    for (const policy of this.livePolicies(rights, relation)) {
      const via = `policy ${ident(policy.name)} on ${relation.label}`;
      this.follow('policy', policy.oid, via);
      this.descend(policy, rights, via);
    }
  }

  private descend(tree: Tree, rights: Principal, via: string): void {
    for (const { relation } of tree.reads) {
      const base = this.database.relations.get(relation);
      if (base && rights === this.who) this.read(base, via);
      else if (base) this.expand(base, rights);
    }
  }

  private follow(from: Call['from'], caller: Oid, via: string): void {
    for (const { routine } of this.callsFrom.get(`${from} ${caller}`) ?? []) this.call(routine, via);
  }

  private call(oid: Oid, via: string): void {
    const routine = this.database.routines.get(oid);
    if (!routine || !holds(this.who, routine, 'EXECUTE')) return;
    if (this.record({ routine, gate: routine, via })) this.enter(routine, routine);
  }

  private record(run: Run): boolean {
    return this.once(`run ${run.routine.oid} ${run.gate.oid}`) && this.runs.push(run) > 0;
  }

  private enter(routine: Routine, gate: Routine): void {
    const via = `${routine.form} ${routine.label}`;
    if (routine.form === 'aggregate') {
      // Support functions are checked against the aggregate's owner, not its caller.
      for (const call of this.callsFrom.get(`routine ${routine.oid}`) ?? []) {
        const support = this.database.routines.get(call.routine);
        if (support && this.record({ routine: support, gate, via })) this.enter(support, gate);
      }
      return;
    }
    // What a definer's body calls runs as its owner; only its argument defaults run as the caller.
    const body = new Set(routine.definer ? routine.body?.calls : []);
    for (const call of this.callsFrom.get(`routine ${routine.oid}`) ?? []) {
      if (!body.has(call.routine)) this.call(call.routine, via);
    }
    if (routine.definer || !routine.body) return;
    this.descend(routine.body, this.who, via);
    for (const { relation } of routine.immutable ? [] : routine.body.reads) {
      const target = this.database.relations.get(relation);
      if (target) this.statementTargets.add(target);
    }
  }
}
