import { QueryError } from '../../connection/session.js';
import { type Inspection, inspect } from './inspection.js';
import type { Pool } from './pool.js';

/** A verdict this many intervals old is no longer acted on. */
const LIFETIME = 5;
/** So that a fix takes effect promptly, and a retrying agent still cannot keep the server busy with checks. */
const WHILE_BLOCKED = 2000;
const CHECK_TIMEOUT = 120_000;

const isClear = ({ unfit, open, suspended }: Inspection) => unfit.length + open.length === 0 && !suspended;

/** Keeps the role's standing current. Calls drive it, not a timer, so an unused server lets the database sleep. */
export class Watch {
  private latest?: { readonly inspection: Inspection; readonly at: number };
  private checking?: Promise<Inspection>;
  /** As of the last check that finished. */
  private open: Inspection['open'] = [];

  constructor(
    private readonly pool: Pool,
    /** Milliseconds. */
    private readonly interval: number,
    private readonly closing: AbortSignal,
  ) {}

  /** Waits for a check only when there is no verdict to go on. Rejects if that check fails. */
  async current(): Promise<Inspection> {
    if (!this.latest) return this.check();
    const { inspection, at } = this.latest;
    // The wall clock, which goes on while a laptop sleeps.
    const age = Math.abs(Date.now() - at);
    if (age >= (isClear(inspection) ? this.interval * LIFETIME : Math.min(this.interval, WHILE_BLOCKED)))
      return this.check();
    if (age >= this.interval) this.check().catch(() => {});
    return inspection;
  }

  private check(): Promise<Inspection> {
    this.checking ??= this.refresh().finally(() => (this.checking = undefined));
    return this.checking;
  }

  private async refresh(): Promise<Inspection> {
    try {
      const found = await this.attempt().catch(async (error: unknown) => {
        if (!(error instanceof QueryError && /^(08|57P)/.test(error.code))) throw error;
        await this.pool.dropIdle();
        return this.attempt();
      });
      // A route is not closed because its database can no longer be looked at.
      this.open = [...found.open, ...this.open.filter(({ id }) => found.undecided.includes(id))];
      const inspection = { ...found, open: this.open };
      this.latest = { inspection, at: Date.now() };
      this.pool.fitTo(inspection.connectionLimit);
      return inspection;
    } catch (error) {
      this.latest = undefined;
      throw error;
    }
  }

  private attempt(): Promise<Inspection> {
    const { pool, closing } = this;
    return pool.use(closing, async ({ client, session }) => {
      const hangUp = () => client.connection.stream.destroy();
      const timer = setTimeout(hangUp, CHECK_TIMEOUT);
      try {
        return await inspect(session, pool.login, closing);
      } catch (error) {
        // It may be in a failed transaction.
        hangUp();
        throw error;
      } finally {
        clearTimeout(timer);
      }
    });
  }
}
