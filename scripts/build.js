import { execSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const root = new URL('../', import.meta.url);
const run = (command) => execSync(command, { cwd: root, stdio: 'inherit' });

// `npm install --global git+...` passes --global on to its own install in the clone, which then gets no build tools.
if (process.env.npm_config_global === 'true' && !existsSync(new URL('node_modules/rolldown', root))) {
  // Without this flag, that install also puts a link to the clone where the package is being unpacked.
  if (process.env.npm_config_install_links !== 'true') {
    console.error('To install agentrole from git, add a flag: npm install --global --install-links URL');
    process.exit(1);
  }
  run('npm ci --global=false --location=project --prefix . --include=dev --ignore-scripts --no-audit --no-fund');
}

const { bundle, ROOT } = await import('./bundle.js');
const dist = join(ROOT, 'dist');
rmSync(dist, { recursive: true, force: true });
await bundle(dist);
// Only the declarations: `npm run typecheck` does the checking.
run('npm exec --global=false --no -- tsc --noCheck');
