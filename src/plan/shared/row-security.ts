// ENABLE and FORCE bind every role, not just ours, so each is made or undone only where nobody else would notice.

import { sameIdKey } from '../../access/finding.js';
import { isOwnPolicy } from '../../access/own-objects.js';
import { holdsAny, owns, rowSecurityApplies } from '../../access/roles.js';
import type { Acl } from '../../catalog/acl.js';
import { managementOf } from '../../catalog/marker.js';
import type { Relation } from '../../catalog/snapshot.js';
import { memoize } from '../../collections.js';
import { ident } from '../../quote.js';
import { list } from '../../words.js';
import type { Acceptances } from '../acceptances.js';
import type { LedgerEntry, RowSecurityAction } from '../change.js';
import type { Context } from '../context.js';
import type { HeldBack, Statement } from '../plan.js';
import { policiesSinceOurs } from '../reads/table-reads.js';
import { statement } from '../statement.js';
import type { Recorded } from './ledger.js';
import { forget, record } from './ledger-steps.js';

export type Switches = Pick<Relation, 'owner' | 'rowSecurity' | 'forced'>;

export interface Demand {
  /** Some role of the plan is granted the table itself. */
  readonly read: boolean;
  /** One of them has a condition on it. */
  readonly condition: boolean;
  /** The policy wants row security on it regardless. */
  readonly always: boolean;
  /** FORCE is ours to make: the table is not the platform's or an extension's. */
  readonly force: boolean;
}

export interface RowSecurityOutcome {
  readonly after: Switches;
  readonly statements: Statement[];
  readonly heldBack?: HeldBack;
  readonly note?: string;
}

const DATA_PRIVILEGES = ['SELECT', 'INSERT', 'UPDATE', 'DELETE'] as const;

export class RowSecurityPlanner {
  private readonly users = memoize((_: Acl) => new Map<string, Context['bystanders']>());
  /** What the last apply was told to go ahead with, and so may undo although that changes what others see. */
  private readonly acceptedBefore: ReadonlySet<string>;

  constructor(
    private readonly context: Context,
    private readonly acceptances: Acceptances,
  ) {
    const { cluster, database, subjects } = context;
    const ids = [...subjects].flatMap((name) => managementOf(cluster.roles.get(name), database.name)?.accept ?? []);
    this.acceptedBefore = new Set(ids);
  }

  plan(table: Relation, demand: Demand): RowSecurityOutcome {
    const { context } = this;
    const untouched = !table.rowSecurity && !demand.condition && !demand.always && !context.ledger.byTable.has(table);
    if (untouched) return { after: table, statements: [] };
    let after: Switches = table;
    const statements: Statement[] = [];
    const recorded: LedgerEntry[] = [];
    const forgotten: Recorded[] = [];
    let heldBack: HeldBack | undefined;
    let note: string | undefined;

    const alter = (action: RowSecurityAction) => {
      const direction = action === 'ENABLE' && demand.condition ? 'closes' : 'neutral';
      return statement({ kind: 'row-security', table: table.label, action }, direction, {
        needs: context.authority.toAlter(table),
      });
    };
    const idFor = (change: 'enable' | 'force') => `${change}-rls:${table.label}`;
    const flipped = (change: 'enable' | 'force', on: boolean): Switches => ({
      owner: table.owner,
      rowSecurity: change === 'enable' ? on : after.rowSecurity,
      forced: change === 'force' ? on : after.forced,
    });

    const turnOn = (change: 'enable' | 'force', action: 'ENABLE' | 'FORCE') => {
      const next = flipped(change, true);
      const affected = this.affected(table, after, next);
      if (affected.length > 0 && !this.acceptances.find(idFor(change))) {
        heldBack = { id: idFor(change), table: table.label, action, sql: alter(action).sql, affected };
        return;
      }
      after = next;
      statements.push(alter(action));
      const dormant = change === 'enable' ? table.policies.filter((policy) => !isOwnPolicy(policy)) : [];
      const names = dormant.map((policy) => policy.name);
      recorded.push({ change, kind: 'table', object: table.label, column: '', privilege: '', grantor: '', names });
    };

    const turnOff = (change: 'enable' | 'force', action: 'DISABLE' | 'NO FORCE') => {
      const entries = context.ledger.byTable.get(table)?.filter((entry) => entry.change === change) ?? [];
      if (entries.length === 0) return;
      if (change === 'enable' ? after.rowSecurity : after.forced) {
        const next = flipped(change, false);
        const since = change === 'enable' ? (policiesSinceOurs(context, table) ?? []) : [];
        const accepted = (change: 'enable' | 'force') => this.acceptedBefore.has(sameIdKey(idFor(change)));
        // The owner's rows come back with an accepted FORCE undone, so that is no reason to stay enabled.
        const from = accepted('force') ? flipped('force', false) : after;
        const gaining = accepted(change) ? [] : this.affected(table, from, next);
        const why =
          since.length > 0
            ? `it has since been given ${list(since.map(({ name }) => `policy ${ident(name)}`))}`
            : gaining.length > 0
              ? `${list(gaining.map(ident))} would see more rows`
              : undefined;
        // It is then the application's row security, and no longer ours to undo.
        if (why) note = `Row security stays ${change}d on ${table.label}: ${why}.`;
        else {
          after = next;
          statements.push(alter(action));
        }
      }
      forgotten.push(...entries);
    };

    const wanted = demand.condition || demand.always;
    const sharedWithManaged = table.policies.some(
      (policy) => isOwnPolicy(policy) && policy.roles.some((name) => context.otherManaged.has(name)),
    );
    if (wanted && !after.rowSecurity) turnOn('enable', 'ENABLE');
    if (!wanted && !sharedWithManaged) turnOff('enable', 'DISABLE');
    const forcing = after.rowSecurity && demand.read && demand.force;
    if (forcing && !after.forced) turnOn('force', 'FORCE');
    if (!forcing && !sharedWithManaged) turnOff('force', 'NO FORCE');

    // An entry that let an earlier apply go ahead is not stale.
    for (const { change } of context.ledger.byTable.get(table) ?? []) {
      if (change !== 'revoke' && !forgotten.some((entry) => entry.change === change))
        this.acceptances.find(idFor(change));
    }
    statements.push(...record(context, recorded), ...forget(context, forgotten));
    return { after, statements, heldBack, note };
  }

  /** The other roles that use the table and that row security binds in one state but not the other. */
  private affected(table: Relation, from: Switches, to: Switches): string[] {
    const { bystanders, subjects } = this.context;
    const onColumns = table.columns.flatMap(({ acl }) => acl.filter((grant) => !subjects.has(grant.grantee)));
    const key = JSON.stringify([table.owner, onColumns]);
    const known = this.users(table.acl);
    const users =
      known.get(key) ??
      bystanders.filter(
        (who) => owns(who, table) || DATA_PRIVILEGES.some((privilege) => holdsAny(who, table, privilege)),
      );
    known.set(key, users);
    return users.filter((who) => rowSecurityApplies(who, from) !== rowSecurityApplies(who, to)).map((who) => who.name);
  }
}
