import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { giveToServer, scratch } from './processes.js';

/** A private CA, made with openssl. Pass `serverOptions` to `useServer`, and call `remove` afterwards. */
export function createCertificateAuthority() {
  const folder = scratch();
  const openssl = (args: string) => execFileSync('openssl', args.split(' '), { cwd: folder.path, stdio: 'pipe' });
  const request = (name: string) =>
    `req -x509 -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout ${name}.key -out ${name}.crt -subj /CN=${name}`;
  openssl(request('test-root'));
  const rootCert = join(folder.path, 'test-root.crt');

  /** A certificate for a host or a role. */
  function issue(name: string) {
    openssl(
      `${request(name)} -CA test-root.crt -CAkey test-root.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:${name}`,
    );
    return { cert: join(folder.path, `${name}.crt`), key: join(folder.path, `${name}.key`) };
  }

  // For `localhost` only, so that 127.0.0.1 is a wrong name for the same server.
  const server = issue('localhost');
  giveToServer(server.key);
  const text = (path: string) => readFileSync(path, 'utf8');
  return {
    rootCert,
    server,
    issue,
    serverOptions: {
      settings: { ssl: 'on', ssl_ca_file: 'root.crt' },
      files: { 'server.crt': text(server.cert), 'server.key': text(server.key), 'root.crt': text(rootCert) },
    },
    remove: folder.remove,
  };
}
