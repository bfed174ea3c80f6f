import { EventEmitter, once } from 'node:events';
import type { Client } from '../../connection/client.js';
import { ConnectionError, sessionOn } from '../../connection/connect.js';
import type { Session } from '../../connection/session.js';
import type { AgentLogin } from './agent-login.js';
import { type Call, type Ending, runStatement } from './run-statement.js';

export interface Link {
  readonly client: Client;
  readonly session: Session;
}

const MOST_CONNECTIONS = 4;
const IDLE_TIMEOUT = 30_000;
const TERMINATE_TIMEOUT = 5000;
const TOO_MANY_CONNECTIONS = '53300';

const isOpen = ({ client }: Link) => client.connection.stream.writable;

/** Opens connections as calls need them, and closes idle ones so that a serverless compute can sleep. */
export class Pool {
  private readonly idle = new Map<Link, NodeJS.Timeout>();
  private readonly events = new EventEmitter().setMaxListeners(0);
  private size = 1;
  private busy = 0;
  private closed = false;

  constructor(
    readonly login: AgentLogin,
    public applicationName: string,
    private readonly idleTimeout = IDLE_TIMEOUT,
  ) {}

  /** One of the role's connections stays free, to look into other databases and to end a runaway statement. */
  fitTo(connectionLimit: number): void {
    this.size = connectionLimit < 0 ? MOST_CONNECTIONS : Math.max(1, Math.min(MOST_CONNECTIONS, connectionLimit - 1));
    this.events.emit('free');
  }

  async use<Result>(signal: AbortSignal, work: (link: Link) => Promise<Result>): Promise<Result> {
    const link = await this.acquire(signal);
    try {
      return await work(link);
    } finally {
      if (this.closed || !isOpen(link)) void link.client.close();
      else this.idle.set(link, setTimeout(() => this.drop(link), this.idleTimeout).unref());
      this.release();
    }
  }

  async run(call: Omit<Call, 'applicationName'>): Promise<Ending> {
    const attempt = () =>
      this.use(call.signal, ({ client }) =>
        runStatement(client, { ...call, applicationName: this.applicationName }, (pid) => this.terminate(pid)),
      );
    const ending = await attempt();
    if (ending.kind !== 'lost' || ending.started) return ending;
    await this.dropIdle();
    return attempt();
  }

  /** Whatever ended one connection has probably ended the others. */
  async dropIdle(): Promise<void> {
    await Promise.all([...this.idle.keys()].map((link) => this.drop(link)));
  }

  close(): Promise<void> {
    this.closed = true;
    return this.dropIdle();
  }

  private take(link: Link): Link {
    clearTimeout(this.idle.get(link));
    this.idle.delete(link);
    return link;
  }

  private drop(link: Link): Promise<void> {
    return this.take(link).client.close();
  }

  private release(): void {
    this.busy--;
    this.events.emit('free');
  }

  private async acquire(signal: AbortSignal): Promise<Link> {
    while (this.busy >= this.size) await once(this.events, 'free', { signal });
    this.busy++;
    for (const link of [...this.idle.keys()].reverse()) if (isOpen(this.take(link))) return link;
    try {
      const client = await this.connect(signal);
      return { client, session: sessionOn(client) };
    } catch (error) {
      const crowded = error instanceof ConnectionError && error.code === TOO_MANY_CONNECTIONS;
      const held = this.busy - 1 + this.idle.size;
      // Others who share the role hold the rest, so calls queue for the connections that we have.
      if (crowded && held > 0) this.size = held;
      this.release();
      if (crowded && held > 0) return this.acquire(signal);
      throw error;
    }
  }

  /** A host that does not answer must not hold up a cancellation or the exit. */
  private connect(signal: AbortSignal): Promise<Client> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const abort = () => reject(signal.reason);
      signal.addEventListener('abort', abort);
      this.login
        .connect({ applicationName: this.applicationName })
        .then((client) => (signal.aborted ? client.close() : resolve(client)), reject)
        .finally(() => signal.removeEventListener('abort', abort));
    });
  }

  /** A role may end its own backends. If this fails, closing the socket is all that is left. */
  private async terminate(pid: number): Promise<void> {
    const options = { applicationName: this.applicationName, timeout: TERMINATE_TIMEOUT };
    const client = await this.login.connect(options).catch(() => undefined);
    if (!client) return;
    const timer = setTimeout(() => client.close(), TERMINATE_TIMEOUT);
    await client.query('SELECT pg_catalog.pg_terminate_backend($1)', [pid]).catch(() => {});
    clearTimeout(timer);
    await client.close();
  }
}
