import { MARKER_PREFIX } from '../catalog/marker.js';
import { SESSION_SETTINGS } from '../catalog/read.js';
import { doBlock } from '../quote.js';

/** "agen" and "role" in ASCII. */
const KEY = { classid: 1634166126, objid: 1919904869 };

export const TURN_HOLDERS = `pg_locks l JOIN pg_stat_activity a USING (pid)
  WHERE l.locktype = 'advisory' AND l.classid = ${KEY.classid} AND l.objid = ${KEY.objid} AND l.granted AND l.pid <> pg_backend_pid()
    AND a.datname = current_database()`;

/**
 * Applies take turns, so that each plans from what the last one committed. Nobody queues for the lock: one apply's
 * batches follow each other within a message, and a queue would cut in between them. Any role can take any advisory
 * lock, so it counts for nothing in a managed role's hands.
 */
const TAKE_TURN = doBlock(` BEGIN
  IF NOT pg_try_advisory_xact_lock(${KEY.classid}, ${KEY.objid}) THEN
    IF NOT EXISTS (SELECT FROM ${TURN_HOLDERS} AND starts_with(shobj_description(a.usesysid, 'pg_authid'), '${MARKER_PREFIX}')) THEN
      RAISE lock_not_available USING MESSAGE = 'another agentrole is at work';
    END IF;
  END IF;
END `);

export const BEGIN_WRITING = [
  'BEGIN ISOLATION LEVEL READ COMMITTED',
  ...SESSION_SETTINGS,
  // A client that vanishes must not keep its turn, or its locks.
  `SET LOCAL idle_in_transaction_session_timeout = '150s'`,
  TAKE_TURN,
];
