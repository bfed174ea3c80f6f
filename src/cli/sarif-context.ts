import { existsSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { POLICY_FILES } from '../policy/defaults.js';
import type { SarifContext } from '../report/sarif.js';
import { VERSION } from './version.js';

export const sarifContext = (): SarifContext => ({
  version: VERSION,
  // Code scanning reads paths from the repository's root, and a job may run in a folder below it.
  pathOf: (file) => relative(process.env.GITHUB_WORKSPACE ?? '', file).replaceAll(sep, '/'),
  policyFile: POLICY_FILES.find((name) => existsSync(name)),
});
