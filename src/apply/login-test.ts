import { hasExpired } from '../catalog/expiry.js';
import type { Snapshot } from '../catalog/snapshot.js';
import { loginAs } from '../connection/login.js';
import type { SpareSockets } from '../connection/spare-sockets.js';
import { AgentroleError } from '../errors.js';
import type { Plan, RolePlan } from '../plan/plan.js';
import type { RolePassword } from './role-password.js';
import { type Trial, tryRole } from './trial.js';

/** What came of logging in as the role. `skipped` results rest on the catalog alone. */
export type LoginTest = { readonly role: string } & (
  | { readonly kind: 'tried'; readonly trial: Trial }
  | { readonly kind: 'skipped'; readonly reason: string }
  | { readonly kind: 'failed'; readonly reason: string }
);

export const passed = (test: LoginTest): boolean =>
  test.kind === 'skipped' || (test.kind === 'tried' && test.trial.failures.length === 0);

export async function testLogin(
  snapshot: Snapshot,
  plan: Pick<Plan, 'findings'>,
  role: RolePlan,
  password: RolePassword,
  options: {
    readonly tables: number;
    readonly fresh?: boolean;
    readonly save?: boolean;
    readonly spares?: SpareSockets;
  },
): Promise<LoginTest> {
  const skipped = (reason: string) => ({ role: role.name, kind: 'skipped', reason }) as const;
  const found = snapshot.cluster.roles.get(role.name);
  if (!found?.login) return skipped(found ? 'it is disabled' : 'it does not exist');
  if (hasExpired(found)) return skipped('it has expired');
  const candidates = await password.candidates();
  if (candidates.length === 0) return skipped('its password is not known here');

  const excused = new Set(plan.findings.filter(({ status }) => status === 'accepted').map(({ object }) => object));
  try {
    const { session, address } = await loginAs(candidates, options);
    try {
      if (options.save) await password.worked(address);
      return { role: role.name, kind: 'tried', trial: await tryRole(session, snapshot, role, options.tables, excused) };
    } finally {
      await session.close();
    }
  } catch (error) {
    if (!(error instanceof AgentroleError)) throw error;
    // Its agents hold every connection that it is allowed, which shows that it can log in.
    if ('code' in error && error.code === '53300') return skipped('it is at its connection limit');
    return { role: role.name, kind: 'failed', reason: error.message };
  }
}
