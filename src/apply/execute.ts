import { setTimeout as sleep } from 'node:timers/promises';
import type { Snapshot } from '../catalog/snapshot.js';
import { takeSnapshot } from '../catalog/take-snapshot.js';
import { QueryError } from '../connection/session.js';
import type { Site } from '../connection/site.js';
import { AgentroleError } from '../errors.js';
import { isBlocked, type Plan, type Statement, statementsOf } from '../plan/plan.js';
import { locksExclusively } from '../plan/sql/transaction.js';
import { printable } from '../quote.js';
import { count } from '../words.js';
import { attempt } from './attempt.js';
import { describeBlocking } from './blocking.js';
import type { Progress } from './events.js';
import { explain, type Failure, IDLE_TOO_LONG, isContended, isCutOff, OVERTAKEN } from './failure.js';
import { PlanBlockedError } from './plan-blocked-error.js';
import { BEGIN_WRITING } from './turn.js';

export interface RunControls {
  /** Milliseconds for which to go on retrying while other sessions hold what we need. Progress starts it anew. */
  readonly lockWait?: number;
  /** Aborting rolls back the transaction under way. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  /** Sees each plan before any of it runs, and may throw to refuse it. It must not wait: see `confirm`. */
  readonly review?: (plan: Plan) => void;
  /** Asked after `review`, with no transaction open. If the database changes meanwhile, both see the new plan. */
  readonly confirm?: (plan: Plan) => Promise<boolean>;
}

export interface Job<P extends Plan> {
  readonly roles: readonly string[];
  readonly footprints?: boolean;
  /** A head start on `plan`, while the other databases are still being read. */
  readonly meanwhile?: (partial: Snapshot) => void;
  plan(snapshot: Snapshot): P;
  /** Sees the first plan, and each later one that holds something new. It runs in our transaction. */
  inspect?(plan: P, snapshot: Snapshot): Promise<void>;
  /** Runs once a plan is approved, outside any transaction. The database is read again afterwards. */
  prepare?(plan: P, snapshot: Snapshot, changed: (what: string) => void): Promise<void>;
  /** Statements that end the last transaction and are never shown. The plan may start while they are being made. */
  secret?(plan: P): Promise<{ readonly statements: Promise<readonly string[]> }>;
}

export interface Execution<P extends Plan> {
  /** The first plan that was approved or, if nothing had to be done, the empty one. */
  readonly plan: P;
  readonly outcome: 'unchanged' | 'declined' | 'done';
  /** The last transaction, with its secret, was ours. Otherwise another apply got there first. */
  readonly finished: boolean;
  /** The database as it was left. */
  readonly snapshot: Snapshot;
}

const DEFAULT_LOCK_WAIT = 60_000;
const MAX_FRUITLESS_TRIES = 4;

/** What a plan made after ours still holds that ours should have dealt with. New tables to open can wait. */
function leftovers(ran: ReadonlySet<string>, again: Plan): Statement[] {
  return statementsOf(again).filter(({ sql, direction }) => direction === 'closes' || ran.has(sql));
}

class Executor<P extends Plan> {
  private readonly approved = new Set<string>();
  private readonly prepared = new Set<string>();
  private first?: P;
  private committed = 0;
  /** The connection was lost at a moment when the server may have gone on. */
  private uncertain = false;
  private deadline = 0;
  private setbacks = 0;
  private fruitless = 0;
  private shrink = 1;

  constructor(
    private readonly site: Site,
    private readonly job: Job<P>,
    private readonly controls: RunControls,
  ) {
    this.progressed(0);
  }

  async run(): Promise<Execution<P>> {
    try {
      for (;;) {
        const result = await this.round().catch((error: unknown) => {
          if (error instanceof QueryError) return { error, steps: [] };
          throw error;
        });
        if (result && 'outcome' in result) return result;
        if (result) await this.recover(result);
      }
    } catch (error) {
      await this.rollBack();
      throw this.withState(error);
    }
  }

  /** Reads, plans and tries once. Returns nothing where it only needs to start over. */
  private async round(): Promise<Execution<P> | Failure | undefined> {
    const { site, job, controls } = this;
    const { signal } = controls;
    const snapshot = await takeSnapshot(site, job.roles, {
      begin: BEGIN_WRITING,
      end: [],
      footprints: job.footprints,
      meanwhile: job.meanwhile,
      signal,
    });
    const planned = job.plan(snapshot);
    if (snapshot.cluster.standby)
      throw new AgentroleError('This server is a standby, which takes no changes. Connect to the primary.');
    if (isBlocked(planned)) throw new PlanBlockedError(planned);
    const statements = statementsOf(planned).map(({ sql }) => sql);
    const isNew = statements.some((sql) => !this.approved.has(sql));
    if (isNew || !this.first) await job.inspect?.(planned, snapshot);
    if (statements.length === 0) {
      await this.rollBack();
      const begun = this.committed > 0 && this.first;
      return { plan: begun || planned, outcome: begun ? 'done' : 'unchanged', finished: false, snapshot };
    }
    if (isNew) {
      controls.review?.(planned);
      const pauses = controls.confirm ?? job.prepare;
      if (pauses) await this.rollBack();
      if (controls.confirm && !(await controls.confirm(planned))) {
        if (this.committed > 0) throw new AgentroleError('Stopped.');
        return { plan: planned, outcome: 'declined', finished: false, snapshot };
      }
      await job.prepare?.(planned, snapshot, (what) => this.prepared.add(what));
      if (this.committed === 0) this.first = planned;
      for (const sql of statements) this.approved.add(sql);
      if (pauses) return void this.progressed(0);
    }

    const { batch } = planned;
    const exclusive = Math.ceil((batch?.exclusive ?? 0) / this.shrink);
    const plan = batch ? { ...planned, batch: { ...batch, exclusive } } : planned;
    const onProgress = (done: number, total: number) => controls.onProgress?.({ kind: 'running', done, total });
    const making = (await job.secret?.(planned))?.statements ?? [];
    // Nothing may be committed until they are made, and no query may wait for that.
    if (batch || locksExclusively(plan.steps)) await making;
    const [tried, secret] = await Promise.all([attempt(site.session, plan, snapshot, { signal, onProgress }), making]);
    if (tried.committed > 0) this.progressed(tried.committed);
    if ('failure' in tried) {
      this.uncertain = isCutOff(tried.failure.error) && batch !== undefined;
      return tried.failure;
    }

    const again = job.plan(tried.after);
    if (isBlocked(again)) throw new PlanBlockedError(again);
    const left = leftovers(new Set(statements), again);
    if (left.length > 0) {
      const lines = [
        ...left.slice(0, 10).map(({ sql }) => sql),
        ...tried.warnings.slice(0, 3).map((text) => `The server said: ${text}`),
      ];
      const message = `The result is not what was planned. Still to do afterwards:\n  ${lines.map(printable).join('\n  ')}`;
      if (++this.fruitless >= MAX_FRUITLESS_TRIES) throw new AgentroleError(message);
      return void (await this.rollBack());
    }
    signal?.throwIfAborted();
    // Postgres logs the whole message when any statement in it fails, and lock timeouts are routine.
    await site.session.run([...secret, 'COMMIT']).catch((error: QueryError) => {
      this.uncertain = isCutOff(error);
      throw error;
    });
    return { plan: this.first ?? planned, outcome: 'done', finished: true, snapshot: tried.after };
  }

  /** Returns once it is worth trying again. */
  private async recover(failure: Failure): Promise<void> {
    const { site, controls } = this;
    const { error, steps } = failure;
    controls.signal?.throwIfAborted();
    if (error.code === IDLE_TOO_LONG) await site.reconnect();
    else await this.rollBack();
    if (!isContended(error)) {
      const retry = error.code === IDLE_TOO_LONG || OVERTAKEN.includes(error.code);
      if (retry && ++this.fruitless < MAX_FRUITLESS_TRIES) return;
      throw new AgentroleError(explain(failure));
    }

    const expired = Date.now() >= this.deadline;
    if (expired || this.setbacks === 0) {
      const blocking = await describeBlocking(site.session, steps);
      if (expired)
        throw new AgentroleError(
          `Gave up waiting for ${blocking}. End that session, or allow longer with --lock-wait.`,
        );
      controls.onProgress?.({ kind: 'waiting', message: `Waiting for ${blocking}.` });
    }
    // Each try for table locks holds up the application, so those grow rarer and ask for fewer.
    const locking = locksExclusively(steps);
    if (locking) this.shrink *= 2;
    const pause =
      Math.min(locking ? 3000 : 500, (locking ? 250 : 40) * 2 ** this.setbacks++) * (0.5 + Math.random() / 2);
    await sleep(Math.min(pause, Math.max(0, this.deadline - Date.now())), undefined, { signal: controls.signal });
  }

  private progressed(statements: number): void {
    this.committed += statements;
    this.deadline = Date.now() + (this.controls.lockWait ?? DEFAULT_LOCK_WAIT);
    this.setbacks = 0;
    if (statements > 0) this.fruitless = 0;
  }

  private async rollBack(): Promise<void> {
    await this.site.session.run(['ROLLBACK']).catch(() => {});
  }

  /** Adds what became of the database to an error that ends the run. */
  private withState(error: unknown): unknown {
    const aborted = this.controls.signal?.aborted;
    const begun = this.first !== undefined || this.prepared.size > 0;
    if (!aborted && !(error instanceof AgentroleError && begun)) return error;
    const safe =
      "The role's access to each table lies within the old policy or the new one; run the command again to finish.";
    const parts = [...this.prepared];
    if (this.uncertain) parts.push(`The server may have committed some or all of the plan. ${safe}`);
    else if (this.committed > 0) parts.push(`${count(this.committed, 'statement')} had been committed. ${safe}`);
    const state = parts.join(' ') || 'Nothing was changed.';
    if (aborted || !(error instanceof AgentroleError)) return new AgentroleError(`Interrupted. ${state}`);
    error.message += `\n${state}`;
    return error;
  }
}

/** Plans and runs a job safely: in turn with other applies, never long in the application's way, and confirmed before COMMIT. */
export const execute = <P extends Plan>(site: Site, job: Job<P>, controls: RunControls): Promise<Execution<P>> =>
  new Executor(site, job, controls).run();
