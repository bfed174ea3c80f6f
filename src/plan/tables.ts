// One step for each table, holding every role's changes to it, so that access to it flips from old to new at once.

import { isTable } from '../access/lineage.js';
import { conditionOf, isOwnView, servedBy } from '../access/own-objects.js';
import { rowSecurityApplies } from '../access/roles.js';
import type { Oid, Relation } from '../catalog/snapshot.js';
import { memoize } from '../collections.js';
import { ident } from '../quote.js';
import { list } from '../words.js';
import type { Acceptances } from './acceptances.js';
import type { Context } from './context.js';
import type { AccessChange, HeldBack, Plan, Step } from './plan.js';
import { isUsersOwn, type Located, type Read } from './reads/selection.js';
import { columnsGranted, relationGrants } from './role/grants.js';
import { rowPolicies } from './role/row-policies.js';
import { dropView, ownViewsByName, serveView, viewNames } from './role/views.js';
import { RowSecurityPlanner } from './shared/row-security.js';
import { stepOn } from './steps.js';

export interface Reader {
  readonly name: string;
  readonly reads: ReadonlyMap<Oid, Read>;
}

export interface ReaderOutcome {
  readonly changes: AccessChange[];
  readonly observations: Located[];
  /** Our view's label, by the table that it serves. */
  readonly views: Map<Oid, string>;
}

export interface Tables {
  readonly steps: Step[];
  readonly heldBack: HeldBack[];
  readonly counts: Omit<Plan['rowSecurity'], 'mode'>;
  readonly notes: string[];
  outcomeOf(role: string): ReaderOutcome;
}

function accessChange(
  table: string,
  before: readonly string[],
  after: readonly string[],
  filter: boolean,
): AccessChange[] {
  const gained = after.filter((name) => !before.includes(name));
  const lost = before.filter((name) => !after.includes(name));
  const kind = before.length === 0 ? 'gained' : after.length === 0 ? 'lost' : 'changed';
  return gained.length > 0 || lost.length > 0 || (filter && kind === 'changed')
    ? [{ table, kind, gained, lost, filter }]
    : [];
}

export function planTables(
  context: Context,
  readers: readonly Reader[],
  mode: 'auto' | 'all',
  acceptances: Acceptances,
): Tables {
  const { database } = context;
  const rowSecurity = new RowSecurityPlanner(context, acceptances);
  const counts = { forced: 0, heldBack: 0, without: 0 };
  const tables = { steps: [] as Step[], heldBack: [] as HeldBack[], notes: [] as string[] };

  const outcomeOf = memoize((_role: string): ReaderOutcome => ({ changes: [], observations: [], views: new Map() }));
  const roles = readers.map((reader) => {
    const names = viewNames([...reader.reads.values()]);
    const existing = ownViewsByName(context, reader.name);
    const outcome = outcomeOf(reader.name);
    const kept = new Set(names.values());
    const retired = new Map<Oid | undefined, Relation>();
    for (const view of existing.values()) {
      if (kept.has(view.name)) continue;
      tables.steps.push(stepOn(context, 'prepare', view, [dropView(context, reader.name, view)]));
      retired.set(servedBy(view, database)?.oid, view);
    }
    return { ...reader, names, existing, retired, outcome };
  });

  for (const relation of database.relations.values()) {
    const direct = roles.flatMap(({ reads }) => reads.get(relation.oid) ?? []).filter((read) => !read.viaView);
    const [read, own] = [isTable(relation) && direct.length > 0, isUsersOwn(context, relation)];
    const condition = direct.some((each) => each.condition);
    const shared = rowSecurity.plan(relation, { read, condition, always: read && own && mode === 'all', force: own });
    if (shared.note) tables.notes.push(shared.note);
    if (shared.heldBack) tables.heldBack.push(shared.heldBack);
    if (read)
      counts[shared.heldBack ? 'heldBack' : shared.after.rowSecurity && shared.after.forced ? 'forced' : 'without']++;

    const statements = [...shared.statements];
    for (const { name, reads, names, existing, retired, outcome } of roles) {
      if (relation.schema === name && isOwnView(relation, database)) continue;
      const wanted = reads.get(relation.oid);
      const granted = wanted && !wanted.viaView ? wanted : undefined;
      const columns = wanted?.columns.map((column) => column.name) ?? [];
      const policies = rowPolicies(
        context,
        name,
        relation,
        shared.after.rowSecurity ? granted : undefined,
        wanted !== undefined,
      );
      const grants = relationGrants(context, name, relation, granted ? columns : []);
      statements.push(...policies, ...grants);

      const viewName = wanted && names.get(wanted);
      const oldView = (viewName === undefined ? undefined : existing.get(viewName)) ?? retired.get(relation.oid);
      const served =
        wanted && viewName !== undefined
          ? serveView(context, name, wanted, viewName, existing.get(viewName))
          : undefined;
      if (served) {
        statements.push(...served.statements);
        outcome.views.set(relation.oid, served.label);
        if (rowSecurityApplies(served.owner, shared.after))
          outcome.observations.push(ownerFiltered(relation, served.owner.name, wanted));
      }
      if (granted?.condition && shared.heldBack?.action === 'ENABLE')
        outcome.observations.push(needsEnable(shared.heldBack, granted));

      if (policies.length + grants.length > 0 || served?.statements.length || (oldView && !served)) {
        const before = columnsGranted(name, oldView ?? relation);
        const refiltered =
          policies.length > 0 && (granted?.condition !== undefined || conditionOf(name, relation) !== undefined);
        outcome.changes.push(
          ...accessChange(relation.label, before, columns, refiltered || (served?.changed ?? oldView !== undefined)),
        );
      }
    }
    if (statements.length > 0) tables.steps.push(stepOn(context, 'tables', relation, statements));
  }
  return { ...tables, counts, outcomeOf };
}

const needsEnable = ({ table, affected, sql }: HeldBack, { at }: Read): Located => ({
  rule: 'enable-rls',
  object: table,
  class: 'route',
  effects: [],
  message: `The condition on ${table} needs row security, and with that on ${list(affected.map(ident))} would see no rows (${sql}).`,
  advice: 'Add view: true beside rows, which filters through a view and leaves the table alone.',
  at,
});

const ownerFiltered = (table: Relation, owner: string, read: Read | undefined): Located => ({
  rule: 'view-owner',
  object: table.label,
  class: 'route',
  effects: [],
  message: `Our view of ${table.label} would run as ${ident(owner)}, whom the table's row security filters, so it could silently miss rows.`,
  advice: 'Run as a role that bypasses it, or use columns and rows in place of mask and view.',
  at: read?.at,
});
