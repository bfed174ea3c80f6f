import { execSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { bundle, ROOT } from './bundle.js';

const dist = join(ROOT, 'dist');
rmSync(dist, { recursive: true, force: true });
await bundle(dist);
execSync('npm exec --no -- tsc', { cwd: ROOT, stdio: 'inherit' });
