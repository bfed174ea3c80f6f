import { setImmediate } from 'node:timers/promises';
import type { Site } from '../connection/site.js';
import { AgentroleError } from '../errors.js';
import { PUBLIC } from './acl.js';
import { loadReadings, read } from './read.js';
import type { Cluster, Database, Securable, Snapshot } from './snapshot.js';

const PARALLEL_VISITS = 8;

/** The other databases that one of the roles could enter, or has something in. */
export function worthVisiting(cluster: Cluster, roles: ReadonlySet<string>): Securable[] {
  const open = ({ acl, owner }: Securable) =>
    roles.has(owner) ||
    acl.some(({ grantee, privilege }) => privilege === 'CONNECT' && (grantee === PUBLIC || roles.has(grantee)));
  const touched = ({ name }: Securable) =>
    cluster.footprints.some((each) => each.database === name && roles.has(each.role));
  return cluster.databases.filter((each) => each.name !== cluster.database && (open(each) || touched(each)));
}

/** Reads what the roles have in each database. `onAsked` is told once the last query has gone out. */
export async function visitAll(
  site: Site,
  cluster: Cluster,
  databases: readonly Securable[],
  roles: ReadonlySet<string>,
  onAsked?: () => void,
): Promise<Snapshot['others']> {
  const others = new Map<string, Database | { error: string }>();
  if (databases.length === 0) return others;
  const oids = [...roles].flatMap((name) => cluster.roles.get(name)?.oid ?? []);
  // It is built while the first logins are under way.
  const reading = setImmediate().then(async () => (await loadReadings()).databaseReading(oids));
  const unasked = new Set(databases);
  const queue = databases.values();
  const worker = async () => {
    for (const database of queue) {
      const onSent = () => unasked.delete(database) && unasked.size === 0 && onAsked?.();
      try {
        const assemble = await site.visit(database.name, async (session) => read(session, await reading, { onSent }));
        others.set(database.name, assemble(cluster));
      } catch (error) {
        if (!(error instanceof AgentroleError)) throw error;
        others.set(database.name, { error: error.message });
        onSent();
      }
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_VISITS }, worker));
  return others;
}
