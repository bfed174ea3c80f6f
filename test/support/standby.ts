import { setTimeout as sleep } from 'node:timers/promises';
import { type Server, startServer } from './server.js';

/** A streaming standby, made with pg_basebackup. The caller stops it. */
export async function startStandby(primary: Server) {
  const standby = await startServer({ standbyOf: primary });
  return {
    ...standby,
    /** Waits until it has replayed all that the primary has written. */
    async catchUp() {
      const [position] = await primary.superuser('SELECT pg_current_wal_flush_lsn() AS lsn');
      const replayed = `SELECT 1 WHERE pg_last_wal_replay_lsn() >= '${position?.lsn}'`;
      while ((await standby.superuser(replayed)).length === 0) await sleep(20);
    },
  };
}
