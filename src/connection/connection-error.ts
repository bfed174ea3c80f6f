import { AgentroleError } from '../errors.js';
import { providerAt } from '../providers/detect.js';
import { printable } from '../quote.js';
import { type Address, describeAddress } from './address.js';

export class ConnectionError extends AgentroleError {
  override name = 'ConnectionError';

  constructor(
    message: string,
    /** The server's SQLSTATE, the system's code (`ECONNREFUSED`), or one of ours (`NO_TLS`, `NO_PASSWORD`). */
    readonly code: string,
    /** The password was refused, so another might work. Poolers do not say so with 28P01. */
    readonly wrongPassword = false,
  ) {
    super(message);
  }
}

export const failure = (code: string, message: string): Error => Object.assign(new Error(message), { code });

export function causeOf(error: unknown): { code: string; message: string } {
  // A host with several addresses fails once for each.
  const first: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const code = first instanceof Error && 'code' in first && typeof first.code === 'string' ? first.code : '08006';
  return { code, message: first instanceof Error ? first.message : String(first) };
}

const UNREACHABLE: Readonly<Record<string, string>> = {
  ENOTFOUND: 'the host name does not resolve. Check its spelling.',
  EAI_AGAIN: 'the host name could not be looked up. Check the network.',
  ENETUNREACH: 'there is no route to the host. Check the network.',
  EHOSTUNREACH: 'there is no route to the host. Check the network.',
  EADDRNOTAVAIL: 'there is no route to the host. Check the network.',
  ETIMEDOUT: 'it did not answer in time. Check the host, the port and any firewall or IP allow list.',
};

const PLAIN: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'the connection was refused. Is the server running, and on this port?',
  ENOENT: 'there is no socket in that folder. Is the server running, and on this port?',
  ECONNRESET: 'the server closed the connection. Is it a Postgres server, and does it admit this machine?',
  ERR_TLS_CERT_ALTNAME_INVALID: "the server's certificate is for another host. Use the name that it was issued for.",
};

function explain(address: Address, { code, message }: { code: string; message: string }, wrongPassword: boolean) {
  const provider = providerAt(address);
  if (UNREACHABLE[code]) return [UNREACHABLE[code], provider.connectionHint(address, 'unreachable')];
  if (PLAIN[code]) return [PLAIN[code]];
  const sentence = printable(message).replace(/\.?$/, '.');
  if (/CERT|UNABLE_TO_VERIFY/.test(code) && !code.startsWith('ERR_SSL')) {
    return [
      `the server's certificate is not trusted: ${sentence}`,
      provider.connectionHint(address, 'certificate'),
      'Give the CA that signed it as sslrootcert=FILE in the URL.',
    ];
  }
  if (wrongPassword) return [sentence, 'Check the user and the password.', provider.connectionHint(address, 'login')];
  return [sentence, /tenant/i.test(message) ? provider.connectionHint(address, 'login') : undefined];
}

/** Keeps no `cause`: a driver's error can hold the settings that it was given. */
export function connectionError(address: Address, error: unknown): ConnectionError {
  const cause = causeOf(error);
  const wrongPassword =
    cause.code === '28P01' || /(password|SASL) authentication failed|wrong password/i.test(cause.message);
  const reason = explain(address, cause, wrongPassword).filter(Boolean).join(' ');
  return new ConnectionError(`Cannot connect to ${describeAddress(address)}: ${reason}`, cause.code, wrongPassword);
}
