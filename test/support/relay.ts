import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export interface RelayOptions {
  /** Milliseconds added to each round trip. */
  delay?: number;
  /** Cut once this many client messages have been passed on after login, over all connections. The server runs the last. */
  cutAfterMessages?: number;
  /** Cut once this many client bytes have been passed on after login, even in the middle of a message. */
  cutAfterBytes?: number;
}

const STARTUP = 3 << 16;
const READY_FOR_QUERY = 'Z'.charCodeAt(0);
const TERMINATE = 'X'.charCodeAt(0);

/** Splits a stream into messages. Those before the startup message have no type byte. */
function framer(isTyped: () => boolean, onMessage: (message: Buffer) => void) {
  let chunks: Buffer[] = [];
  let held = 0;
  let needed = 5;
  return (chunk: Buffer) => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) return;
    let rest = Buffer.concat(chunks);
    for (;;) {
      const offset = isTyped() ? 1 : 0;
      needed = rest.length < 5 ? 5 : offset + rest.readUInt32BE(offset);
      if (rest.length < needed) break;
      onMessage(rest.subarray(0, needed));
      rest = rest.subarray(needed);
    }
    chunks = [rest];
    held = rest.length;
  };
}

/** A loopback relay in front of a server without TLS. It cuts once; later connections go through. */
export async function startRelay(server: { readonly port: number }, initial: RelayOptions = {}) {
  let options = { ...initial };
  const fresh = () => ({ roundTrips: {} as Record<string, number>, messages: 0, bytes: 0, connections: 0, cut: false });
  let seen = fresh();
  const sockets = new Set<Socket>();

  function relay(client: Socket) {
    const upstream = connect({ port: server.port, host: '127.0.0.1', noDelay: true });
    let database: string | undefined;
    let loggedIn = false;
    let severed = false;
    // All of the delay goes on the way up, where timers of one length keep their order.
    const later = (action: () => void) => (options.delay ? setTimeout(action, options.delay) : action());
    let outgoing: Buffer[] = [];

    const fromClient = framer(
      () => database !== undefined,
      (message) => {
        if (severed) return;
        if (database === undefined && message.readUInt32BE(4) >>> 16 === STARTUP >>> 16) {
          const fields = message.toString('utf8', 8).split('\0');
          database = fields[fields.findIndex((field, i) => i % 2 === 0 && field === 'database') + 1] ?? '';
          seen.connections++;
        }
        if (!loggedIn || message[0] === TERMINATE) return void outgoing.push(message);
        const { cutAfterBytes = Infinity, cutAfterMessages = Infinity } = seen.cut ? {} : options;
        const part = message.subarray(0, seen.messages < cutAfterMessages ? cutAfterBytes - seen.bytes : 0);
        outgoing.push(part);
        seen.bytes += part.length;
        seen.messages++;
        severed = seen.bytes >= cutAfterBytes || seen.messages >= cutAfterMessages;
        seen.cut ||= severed;
      },
    );
    const fromServer = framer(
      () => true,
      (message) => {
        if (message[0] !== READY_FOR_QUERY || database === undefined) return;
        seen.roundTrips[database] = (seen.roundTrips[database] ?? 0) + Number(loggedIn);
        loggedIn = true;
      },
    );

    client.on('data', (chunk) => {
      fromClient(chunk);
      const bytes = Buffer.concat(outgoing);
      outgoing = [];
      if (bytes.length > 0) later(() => upstream.write(bytes));
      if (severed) client.destroy();
    });
    upstream.on('data', (chunk) => {
      if (severed) return;
      // The answer to an SSLRequest is one bare byte.
      if (database !== undefined) fromServer(chunk);
      client.write(chunk);
    });
    client.on('close', () => later(() => upstream.end()));
    upstream.on('close', () => client.end());
    for (const socket of [client, upstream]) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    }
  }

  const listener = createServer({ noDelay: true }, relay).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  const cutAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    port,
    /** The same URL, through the relay. */
    url: (direct: string) => direct.replace(`:${server.port}/`, `:${port}/`),
    /** After login, by database. */
    roundTrips: () => ({ ...seen.roundTrips }),
    /** Client messages and bytes after login, logins begun, and whether the cut has happened. */
    totals: () => ({ messages: seen.messages, bytes: seen.bytes, connections: seen.connections, cut: seen.cut }),
    /** Zeroes the counts and takes new options. */
    reset(next: RelayOptions = { delay: options.delay }) {
      options = { ...next };
      seen = fresh();
    },
    cutAll,
    async stop() {
      cutAll();
      await once(listener.close(), 'close');
    },
  };
}
