// Sockets are opened here rather than by `pg`, which has no `prefer`, reads `require` as `verify-full` and sends
// cancel requests in the clear.

import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect, isIP, type Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import type { Address } from './address.js';
import { causeOf, failure } from './connection-error.js';
import { isSocket, type TlsMode } from './tls-mode.js';

const SSL_REQUEST = Buffer.from([0, 0, 0, 8, 4, 210, 22, 47]);
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem'];

export const isEncrypted = (socket: object): boolean => 'encrypted' in socket;

function read(parameter: string, path: string | undefined): Buffer | undefined {
  try {
    return path === undefined ? undefined : readFileSync(path);
  } catch (error) {
    throw failure('TLS_FILE', `cannot read the ${parameter} file ${path} (${causeOf(error).code})`);
  }
}

function tlsOptions(address: Address, mode: TlsMode): ConnectionOptions {
  const { host, sslrootcert } = address;
  const verify = mode === 'verify-ca' || mode === 'verify-full';
  // Where the system keeps no bundle, Node's own roots stand in.
  const roots = sslrootcert === 'system' ? process.env.SSL_CERT_FILE || SYSTEM_BUNDLES.find(existsSync) : sslrootcert;
  return {
    host,
    servername: isIP(host) ? undefined : host,
    rejectUnauthorized: verify,
    ...(mode === 'verify-ca' && { checkServerIdentity: () => undefined }),
    ...(verify && { ca: read('sslrootcert', roots), crl: read('sslcrl', address.sslcrl) }),
    cert: read('sslcert', address.sslcert),
    key: read('sslkey', address.sslkey),
    passphrase: address.sslpassword,
    minVersion: address.minTlsVersion,
    ...(address.sslnegotiation === 'direct' && { ALPNProtocols: ['postgresql'] }),
  };
}

async function next(socket: Socket, event: string, signal: AbortSignal): Promise<unknown[]> {
  const closed = () => socket.destroy(failure('ECONNRESET', 'the server closed the connection'));
  socket.once('end', closed);
  try {
    return await once(socket, event, { signal });
  } finally {
    socket.off('end', closed);
  }
}

async function offersTls(socket: Socket, signal: AbortSignal): Promise<boolean> {
  socket.write(SSL_REQUEST);
  // Anything after the one byte would be unencrypted input from whoever is in between.
  const answer = String((await next(socket, 'data', signal))[0]);
  if (answer === 'S' || answer === 'N') return answer === 'S';
  throw failure('08P01', 'what answered is not a Postgres server, or cannot take a connection now');
}

/** Connected, and encrypted as `mode` demands. Its errors are the caller's to listen for, but never unhandled. */
export async function openSocket(address: Address, mode: TlsMode, signal: AbortSignal): Promise<Socket> {
  const host = address.hostaddr ?? address.host;
  const { port } = address;
  const socket = isSocket(host)
    ? connect(`${host}/.s.PGSQL.${port}`)
    : // Node's default gives each of a host's addresses 250 ms, too little for a server on another continent.
      connect({ host, port, keepAlive: true, keepAliveInitialDelay: 30_000, autoSelectFamilyAttemptTimeout: 2000 });
  socket.setNoDelay().on('error', () => {});
  try {
    await next(socket, 'connect', signal);
    if (mode === 'disable') return socket;
    if (address.sslnegotiation !== 'direct' && !(await offersTls(socket, signal))) {
      if (mode === 'prefer') return socket;
      throw failure(
        'NO_TLS',
        'the server does not offer TLS. On a network that you trust, add sslmode=disable to the URL',
      );
    }
    const tls = await import('node:tls');
    const secure = tls.connect({ ...tlsOptions(address, mode), socket }).on('error', () => {});
    await next(secure, 'secureConnect', signal);
    return secure;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
