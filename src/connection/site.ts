import { AgentroleError } from '../errors.js';
import { type Address, type Env, resolveAddress } from './address.js';
import { connect } from './connect.js';
import type { Session } from './session.js';

const OLDEST_VERSION = 14;

/** A database that a command works on: its connection, and the way to its server's other databases. */
export class Site {
  constructor(
    public session: Session,
    /** Absent where the caller opened the session. */
    readonly address?: Address,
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
    return new Site(await connect(address), address);
  }

  /** Runs `work` in another database of the same server. */
  async visit<Result>(database: string, work: (session: Session) => Promise<Result>): Promise<Result> {
    if (!this.address) throw new AgentroleError('no connection URL was given.');
    const session = await connect({ ...this.address, database }, { timeout: this.address.connectTimeout ?? 10_000 });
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
    if (this.address) await this.session.close();
  }
}
