import { AgentroleError } from '../errors.js';
import { type Address, type Env, resolveAddress } from './address.js';
import { connect } from './connect.js';
import type { Session } from './session.js';
import { SpareSockets } from './spare-sockets.js';

const OLDEST_VERSION = 14;
/** Nearly every server has `postgres` and `template1`. */
const USUAL_VISITS = 2;

/** A database that a command works on: its connection, and the way to its server's other databases. */
export class Site {
  constructor(
    public session: Session,
    /** Absent where the caller opened the session. */
    readonly address?: Address,
    readonly spares?: SpareSockets,
  ) {}

  static async open(db: string | Address | Session | undefined, env?: Env): Promise<Site> {
    const site =
      typeof db === 'object' && 'run' in db
        ? new Site(db)
        : await Site.at(typeof db === 'object' ? db : resolveAddress(db, env));
    if (site.session.version >= OLDEST_VERSION) return site;
    await site.close();
    throw new AgentroleError(`This is PostgreSQL ${site.session.version}; agentrole needs ${OLDEST_VERSION} or later.`);
  }

  private static async at(address: Address): Promise<Site> {
    const spares = new SpareSockets(address);
    try {
      return new Site(await connect(address, { onAdmitted: () => spares.add(USUAL_VISITS) }), address, spares);
    } catch (error) {
      spares.close();
      throw error;
    }
  }

  /**
   * Runs `work` in another database of the same server. It should end inside a transaction: a pooler then drops its
   * connection, which it would otherwise keep, and so block CREATE DATABASE and DROP DATABASE for minutes.
   */
  async visit<Result>(database: string, work: (session: Session) => Promise<Result>): Promise<Result> {
    if (!this.address) throw new AgentroleError('no connection URL was given.');
    const timeout = this.address.connectTimeout ?? 10_000;
    const session = await connect({ ...this.address, database }, { timeout, spares: this.spares });
    try {
      return await work(session);
    } finally {
      void session.close();
    }
  }

  async reconnect(): Promise<void> {
    if (!this.address) return;
    await this.session.close();
    this.session = await connect(this.address);
  }

  async close(): Promise<void> {
    this.spares?.close();
    if (this.address) await this.session.close();
  }
}
