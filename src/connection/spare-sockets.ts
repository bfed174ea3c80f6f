import type { Socket } from 'node:net';
import type { Address } from './address.js';
import { openSocket } from './socket.js';
import { tlsMode } from './tls-mode.js';

/** Well within the time that a server or a pooler gives a client to log in. */
const SHELF_LIFE = 5000;
const MAX_SPARES = 6;

/**
 * Sockets to one server, opened before it is known which database or role they are for. With TLS that is half of a
 * login's round trips. Postgres does not count them against `max_connections`, nor log an error for an unused one.
 */
export class SpareSockets {
  private readonly spares: Promise<Socket | undefined>[] = [];
  private closed = false;

  constructor(private readonly address: Address) {}

  add(count: number): void {
    for (let added = 0; added < count && this.spares.length < MAX_SPARES && !this.closed; added++) {
      this.spares.push(
        openSocket(this.address, tlsMode(this.address), AbortSignal.timeout(SHELF_LIFE)).then(
          (socket) => socket.setTimeout(SHELF_LIFE, () => socket.destroySoon()),
          () => undefined,
        ),
      );
    }
  }

  /** One that is still open. The admin's client certificate must not vouch for a role. */
  async take({ host, port, sslcert }: Address): Promise<Socket | undefined> {
    const { address, spares } = this;
    if (host !== address.host || port !== address.port || sslcert !== address.sslcert) return undefined;
    while (spares.length > 0) {
      const socket = await spares.shift();
      if (socket?.writable) return socket.setTimeout(0);
    }
    return undefined;
  }

  close(): void {
    this.closed = true;
    for (const spare of this.spares.splice(0)) void spare.then((socket) => socket?.destroySoon());
  }
}
