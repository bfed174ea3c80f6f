import { afterAll, beforeAll } from 'vitest';
import { type Server, type ServerOptions, startServer } from './server.js';

export { FIXTURE_KINDS, type Fixture, type FixtureKind, SUPPORT_DESK } from '../fixtures/fixture.js';
export { PASSWORD, type Server, type ServerOptions, SUPERUSER, startServer } from './server.js';

/** A cluster for this test file alone, since roles are cluster-wide. It is usable inside hooks and tests. */
export function useServer(options: ServerOptions = {}): Server {
  let server: Server | undefined;
  beforeAll(async () => {
    server = await startServer(options);
  });
  afterAll(() => server?.stop());
  return new Proxy({} as Server, {
    get(_target, key: keyof Server) {
      if (!server) throw new Error(`server.${String(key)} was used outside a test or hook, before the server started.`);
      return server[key];
    },
  });
}
