import { BEGIN_READING } from '../catalog/read.js';
import type { Session } from '../connection/session.js';
import type { Step } from '../plan/plan.js';
import { ident, literal, nameLiteral, printable } from '../quote.js';
import { list } from '../words.js';
import { TURN_HOLDERS } from './turn.js';

const SESSION = `a.pid, a.usename, a.application_name, floor(extract(epoch FROM now() - a.xact_start))::int AS seconds`;

/** Who stands in the way of these steps. It leaves out their queries, which may hold data. */
export async function describeBlocking(session: Session, steps: readonly Step[]): Promise<string> {
  const tables = (lock: Step['lock']) =>
    `ARRAY(SELECT to_regclass(t)::oid FROM unnest(ARRAY[${steps.flatMap((step) => (step.lock === lock && step.table ? nameLiteral(step.table) : []))}]::text[]) t)`;
  const query = `WITH waits AS (
      SELECT 1 AS rank, ${SESSION}, 'a lock on ' || l.relation::regclass AS holding FROM pg_locks l JOIN pg_stat_activity a USING (pid)
      WHERE l.granted AND a.datname = current_database() AND (l.relation = ANY (${tables('ACCESS EXCLUSIVE')})
        OR l.relation = ANY (${tables('ACCESS SHARE')}) AND l.mode = 'AccessExclusiveLock')
      UNION ALL SELECT 1, ${SESSION}, 'the lock by which applies take turns' FROM ${TURN_HOLDERS}
      UNION ALL SELECT 2, ${SESSION}, 'uncommitted changes' FROM pg_stat_activity a WHERE a.backend_xid IS NOT NULL)
    SELECT * FROM (SELECT DISTINCT ON (pid) * FROM waits WHERE rank = (SELECT min(rank) FROM waits) ORDER BY pid) s
    ORDER BY seconds DESC NULLS FIRST, pid`;
  const results = await session.run([
    ...BEGIN_READING,
    `SELECT * FROM pg_prepared_xacts WHERE prepared < now() - interval '1s' ORDER BY prepared`,
    query,
    'COMMIT',
  ]);
  const sessions = (results.at(-2) ?? []).map(({ pid, usename, application_name: application, seconds, holding }) => {
    const details = [
      usename && `role ${ident(String(usename))}`,
      application,
      seconds && `in a transaction for ${seconds} s`,
    ];
    return printable(`session ${pid} (${details.filter(Boolean).join(', ')}), which holds ${holding}`);
  });
  const prepared = (results.at(-3) ?? []).map(({ gid, owner, database }) =>
    printable(
      `the prepared transaction of ${ident(String(owner))} that ROLLBACK PREPARED ${literal(String(gid))} ends in database ${ident(String(database))}`,
    ),
  );
  return list([...sessions, ...prepared], 3) || 'a session that has since moved on';
}
