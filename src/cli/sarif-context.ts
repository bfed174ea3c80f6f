import { existsSync } from 'node:fs';
import { relative, sep } from 'node:path';
import type { SarifContext } from '../report/sarif.js';
import { VERSION } from './version.js';

export const sarifContext = (): SarifContext => ({
  version: VERSION,
  // Code scanning reads paths from the repository's root, and a job may run in a folder below it.
  pathOf: (file) => relative(process.env.GITHUB_WORKSPACE ?? '', file).replaceAll(sep, '/'),
  policyFile: ['agentrole.yaml', 'agentrole.yml'].find((name) => existsSync(name)),
});
