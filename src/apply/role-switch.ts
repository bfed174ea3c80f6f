// Changes to the role alone. They read no table and take no turn, so nothing that an agent holds can stand in their way.

import { setTimeout as sleep } from 'node:timers/promises';
import { RoleGraph } from '../access/roles.js';
import { SESSION_SETTINGS } from '../catalog/read.js';
import type { Cluster } from '../catalog/snapshot.js';
import { QueryError, type Session } from '../connection/session.js';
import { AgentroleError } from '../errors.js';
import { toSql } from '../plan/sql/render.js';
import { holdRole } from '../plan/sql/transaction.js';
import { ident, literal } from '../quote.js';
import { describeBlocking } from './blocking.js';
import { isContended } from './failure.js';

const TRIES = 50;
const EXIT_WAIT_MS = 10_000;

/** Ending a session takes a membership that creating the role does not give. We hold it only within a savepoint. */
function endingSessions(cluster: Cluster, role: string): string[] {
  const admin = new RoleGraph(cluster, cluster.database).principal(cluster.user);
  const end = `SELECT pg_terminate_backend(pid) AS ended FROM pg_stat_activity WHERE usename = ${literal(role)}`;
  if (admin.superuser || admin.grantees.has('pg_signal_backend') || admin.grantees.has(role)) return [end];
  // On 14 a role can grant itself to others, and by leaving that uncommitted could hold up the same GRANT of ours.
  const group = cluster.version >= 16 ? role : 'pg_signal_backend';
  const borrow = toSql({ kind: 'grant-membership', role: group, member: cluster.user, inherit: cluster.version >= 16 });
  const become = cluster.version < 16 && !cluster.roles.get(cluster.user)?.inherit ? [`SET LOCAL ROLE ${group}`] : [];
  return ['SAVEPOINT borrowed', borrow, ...become, end, 'ROLLBACK TO borrowed'];
}

/** Runs the statements in one transaction, again and again while someone else is changing the role. Returns the sessions ended. */
export async function alterRole(
  session: Session,
  cluster: Cluster,
  role: string,
  statements: readonly string[],
  { force = false, secret = [] as readonly string[] } = {},
): Promise<number> {
  for (let tries = 1; ; tries++) {
    // An agent's own uncommitted ALTER ROLE holds ours up until its session ends.
    const ending = force || tries > 5 ? endingSessions(cluster, role) : [];
    try {
      const results = await session.run([
        'BEGIN',
        ...SESSION_SETTINGS,
        'SET LOCAL lock_timeout = 200',
        ...ending,
        ...statements,
        ...(secret.length > 0 ? [holdRole(role)] : ['COMMIT']),
      ]);
      // Postgres logs the whole of a message that fails, so a password goes only once the role is ours to change.
      if (secret.length > 0) await session.run([...secret, 'COMMIT']);
      return results.flat().filter((row) => row.ended).length;
    } catch (error) {
      await session.run(['ROLLBACK']).catch(() => {});
      const busy = error instanceof QueryError && (isContended(error) || error.code === '23505');
      if (!busy) throw error;
      if (tries === TRIES)
        throw new AgentroleError(`Could not change ${ident(role)}: held up by ${await describeBlocking(session, [])}.`);
      await sleep(20);
    }
  }
}

/** NOLOGIN leaves open sessions alone. Returns how many there were, once they are gone. */
export async function endSessions(session: Session, cluster: Cluster, role: string): Promise<number> {
  const deadline = Date.now() + EXIT_WAIT_MS;
  let most = 0;
  for (;;) {
    const ended = await alterRole(session, cluster, role, [], { force: true });
    if (ended === 0) return most;
    most = Math.max(most, ended);
    if (Date.now() > deadline)
      throw new AgentroleError(`${ident(role)} can no longer log in, but ${ended} of its sessions have not ended yet.`);
    await sleep(20);
  }
}
