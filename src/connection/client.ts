import { once } from 'node:events';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { providerAt } from '../providers/detect.js';
import { type Address, describeAddress } from './address.js';
import { causeOf, connectionError, failure } from './connection-error.js';
import { isEncrypted, openSocket } from './socket.js';
import type { SpareSockets } from './spare-sockets.js';
import { isLocal, type TlsMode, tlsMode } from './tls-mode.js';

export interface ConnectOptions {
  readonly applicationName?: string;
  /** Milliseconds for the whole login, including any wait for a server that is starting. */
  readonly timeout?: number;
  readonly spares?: SpareSockets;
  /** Called at the server's first answer. By then a pooler has counted this client against its limit. */
  readonly onAdmitted?: () => void;
}

const DEFAULT_TIMEOUT = 30_000;
const CANCEL_TIMEOUT = 5000;
const CANNOT_CONNECT_NOW = '57P03';

/** Whether libpq's `require_auth` list admits a method. */
function admits(list: string | undefined, method: string): boolean {
  const items = list?.split(',') ?? [];
  return items.every((item) => item.startsWith('!')) ? !items.includes(`!${method}`) : items.includes(method);
}

export class Client extends pg.Client {
  /** The server's major version. */
  version = 0;
  declare readonly processID: number;
  declare readonly secretKey: number;

  constructor(
    private readonly address: Address,
    private readonly socket: Socket,
    private readonly applicationName: string,
  ) {
    const binds = isEncrypted(socket) && address.channelBinding !== 'disable';
    let method = 'none';
    const check = () => {
      if (address.channelBinding === 'require' && !(binds && method === 'scram-sha-256-plus')) {
        throw failure(
          'CHANNEL_BINDING',
          'channel_binding=require, but the server does not offer it (it needs TLS and SCRAM)',
        );
      }
      if (!admits(address.requireAuth, method.replace('-plus', ''))) {
        throw failure('REQUIRE_AUTH', `require_auth does not allow the server's method, ${method}`);
      }
    };
    // Every setting is spelled out, or `pg` would take it from the admin's PG* variables and ~/.pgpass.
    const config = {
      user: address.user,
      database: address.database,
      host: address.host,
      port: address.port,
      ssl: false,
      sslnegotiation: 'postgres' as const,
      enableChannelBinding: binds,
      // `pg` expects to connect the stream itself.
      stream: () => Object.assign(socket, { connect: () => process.nextTick(() => socket.emit('connect')) }),
      password() {
        check();
        if (address.password) return address.password;
        throw failure(
          'NO_PASSWORD',
          'the server wants a password. Put it in the URL, PGPASSWORD or ~/.pgpass (mode 0600)',
        );
      },
    };
    super(config);
    // A lost connection also fails the next query, which is where callers hear of it.
    this.on('error', () => {});
    let proved = false;
    this.connection
      .on('authenticationCleartextPassword', () => (method = 'password'))
      .on('authenticationMD5Password', () => (method = 'md5'))
      .on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
        method = mechanisms.includes('SCRAM-SHA-256-PLUS') ? 'scram-sha-256-plus' : 'scram-sha-256';
      })
      .on('authenticationSASLFinal', () => (proved = true))
      .on('authenticationOk', () => {
        // A server can say "ok" without asking for a password, or without proving that it knows it.
        if (method.startsWith('scram') && !proved) method = 'none';
        try {
          check();
        } catch (error) {
          this.connection.emit('error', error);
        }
      })
      .on('parameterStatus', (status: { parameterName: string; parameterValue: string }) => {
        if (status.parameterName === 'server_version') this.version = Number.parseInt(status.parameterValue, 10);
      });
  }

  /** Overrides `pg`'s, which adds PGOPTIONS. Poolers refuse startup options. */
  getStartupConf(): Record<string, string> {
    return { user: this.address.user, database: this.address.database, application_name: this.applicationName };
  }

  /** Resolves once the server has taken the request, so that it cannot hit a later statement. Never rejects. */
  async requestCancel(): Promise<boolean> {
    const signal = AbortSignal.timeout(CANCEL_TIMEOUT);
    const request = Buffer.alloc(16);
    for (const [i, word] of [16, 80877102, this.processID, this.secretKey].entries()) request.writeInt32BE(word, i * 4);
    let socket: Socket | undefined;
    try {
      // The host's name may stand for several machines.
      const sameMachine = { ...this.address, hostaddr: this.socket.remoteAddress };
      socket = await openSocket(sameMachine, isEncrypted(this.socket) ? tlsMode(this.address) : 'disable', signal);
      // PgBouncer drops a request whose sender hangs up first.
      socket.resume().write(request);
      await once(socket, 'close', { signal });
      return true;
    } catch {
      return false;
    } finally {
      socket?.destroy();
    }
  }

  /** Unlike `end`, does not wait for a server that may never answer. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.socket.destroy(), 1000);
    await this.end().catch(() => {});
    clearTimeout(timer);
  }
}

async function logIn(address: Address, mode: TlsMode, options: ConnectOptions, signal: AbortSignal): Promise<Client> {
  const socket = (await options.spares?.take(address)) ?? (await openSocket(address, mode, signal));
  const giveUp = () => socket.destroy(failure('ETIMEDOUT', 'timed out'));
  signal.addEventListener('abort', giveUp);
  try {
    const client = new Client(address, socket, options.applicationName ?? 'agentrole');
    client.connection.once('message', () => options.onAdmitted?.());
    await client.connect();
    return client;
  } catch (error) {
    socket.destroy();
    // A `hostnossl` line admits only unencrypted connections.
    if (mode !== 'prefer' || !isEncrypted(socket) || !causeOf(error).message.includes('pg_hba.conf')) throw error;
    return await logIn(address, 'disable', { ...options, spares: undefined }, signal).catch(() =>
      Promise.reject(error),
    );
  } finally {
    signal.removeEventListener('abort', giveUp);
  }
}

export async function connectClient(address: Address, options: ConnectOptions = {}): Promise<Client> {
  const signal = AbortSignal.timeout(Math.ceil(options.timeout ?? address.connectTimeout ?? DEFAULT_TIMEOUT));
  const mode = tlsMode(address);
  let waitingFor: unknown;
  for (let pause = 100; !signal.aborted; pause = Math.min(pause * 2, 2000)) {
    try {
      const client = await logIn(address, mode, options, signal);
      if (mode === 'prefer' && !isLocal(address) && !isEncrypted(client.connection.stream)) {
        process.emitWarning(`The connection to ${describeAddress(address)} is not encrypted: the server declined TLS.`);
      }
      return client;
    } catch (error) {
      if (signal.aborted) break;
      const cause = causeOf(error);
      if (cause.code !== CANNOT_CONNECT_NOW && !providerAt(address).isWaking(cause))
        throw connectionError(address, error);
      waitingFor = error;
      await sleep(pause, undefined, { signal }).catch(() => {});
    }
  }
  throw connectionError(address, waitingFor ?? failure('ETIMEDOUT', 'timed out'));
}

/** Asks the server to cancel what the client is running, and says whether it took the request. Never rejects. */
export const cancelQuery = async (client: pg.Client): Promise<boolean> =>
  client instanceof Client && client.requestCancel();
