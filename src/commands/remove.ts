// detach and destroy.

import { type Execution, execute, type Job, type RunControls } from '../apply/execute.js';
import type { Visit } from '../apply/visit.js';
import { markerOf } from '../catalog/marker.js';
import { SESSION_SETTINGS } from '../catalog/read.js';
import type { Snapshot } from '../catalog/snapshot.js';
import { takeSnapshot } from '../catalog/take-snapshot.js';
import { roleAddress } from '../connection/address.js';
import { forgetConnection } from '../connection/credentials.js';
import type { Plan } from '../plan/plan.js';
import { type DestroyPlan, planDestroy } from '../plan/plan-destroy.js';
import { planDetach } from '../plan/plan-detach.js';
import { ident } from '../quote.js';
import { switchOff } from './disable.js';
import type { RoleOptions } from './managed-roles.js';
import { roleNames, visiting } from './options.js';

export interface RemoveOptions extends RoleOptions, RunControls {
  /** Only plan. */
  readonly dryRun?: boolean;
}

export interface RemoveResult<P extends Plan = Plan> {
  readonly plan: P;
  readonly outcome: Execution<P>['outcome'] | 'planned';
}

async function preview<P extends Plan>({ site, options }: Visit, { roles, footprints, plan }: Job<P>) {
  return {
    plan: plan(await takeSnapshot(site, roles, { footprints, signal: options.signal })),
    outcome: 'planned' as const,
  };
}

/** Before a migration: revokes access to masked and filtered tables, and drops the views and conditions that would block it. */
export function detach(options: RemoveOptions = {}): Promise<RemoveResult> {
  return visiting(options, roleNames(options), async (visit, roles) => {
    const job = { roles, plan: (snapshot: Snapshot) => planDetach(visit.input(snapshot), roles) };
    if (options.dryRun) return preview(visit, job);
    const { plan, outcome } = await execute(visit.site, job, options);
    return { plan, outcome };
  });
}

/** A session outlives DROP ROLE with PUBLIC's privileges, and then nobody but a superuser can end it. So it goes first. */
async function stopRoles(
  { site }: Visit,
  plan: DestroyPlan,
  { cluster }: Snapshot,
  changed: (what: string) => void,
): Promise<void> {
  for (const { name, action } of plan.roles) {
    const role = cluster.roles.get(name);
    const marker = markerOf(role);
    if (action !== 'drop' || !role || !marker) continue;
    await switchOff(site.session, cluster, { role, marker });
    changed(`${ident(name)} has been disabled; agentrole enable undoes that.`);
  }
  for (const { database, statements } of plan.elsewhere) {
    const sql = statements.map((statement) => statement.sql);
    await site.visit(database, (session) => session.run(['BEGIN', ...SESSION_SETTINGS, ...sql, 'COMMIT', 'BEGIN']));
  }
}

/** Takes away all that agentrole added for the roles in this database, and restores what it changed. */
export function destroy(options: RemoveOptions = {}): Promise<RemoveResult<DestroyPlan>> {
  return visiting(options, roleNames(options), async (visit, roles) => {
    const { site } = visit;
    const job = {
      roles,
      plan: (snapshot: Snapshot) => planDestroy(visit.input(snapshot), roles),
      prepare: stopRoles.bind(undefined, visit),
      footprints: true,
    };
    if (options.dryRun) return preview(visit, job);
    const { plan, outcome } = await execute(site, job, options);
    for (const { name, action } of outcome === 'done' ? plan.roles : []) {
      if (site.address) await forgetConnection(roleAddress(site.address, name, ''), { dropped: action === 'drop' });
    }
    return { plan, outcome };
  });
}
