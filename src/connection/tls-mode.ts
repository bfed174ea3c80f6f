import { providerAt } from '../providers/detect.js';
import type { Address } from './address.js';

export const isSocket = (host: string): boolean => host.startsWith('/');

/** Traffic to this address stays on the machine. */
export function isLocal({ host, hostaddr }: Pick<Address, 'host' | 'hostaddr'>): boolean {
  const target = hostaddr ?? host;
  return isSocket(target) || /^(localhost|::1|(::ffff:)?127(\.\d{1,3}){3})$/.test(target);
}

export type TlsMode = 'disable' | 'prefer' | 'require' | 'verify-ca' | 'verify-full';

/** What we insist on, which is never less than libpq would. */
export function tlsMode(address: Address): TlsMode {
  const { sslmode, sslrootcert } = address;
  if (isSocket(address.hostaddr ?? address.host)) return 'disable';
  if (providerAt(address).alwaysVerify || sslrootcert === 'system') return 'verify-full';
  const asked = sslmode ?? (isLocal(address) ? 'prefer' : 'require');
  if (asked === 'require') return sslrootcert ? 'verify-ca' : 'require';
  // A public CA signs for anyone, so without a root of the user's own the name must be checked too.
  if (asked === 'verify-ca') return sslrootcert ? 'verify-ca' : 'verify-full';
  // The two differ only in which way they try first.
  return asked === 'allow' ? 'prefer' : asked;
}
