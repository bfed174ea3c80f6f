// Bundles the benchmark, which shares the tests' TypeScript harness, and runs it against the built package.

import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const outfile = new URL('.build/main.js', import.meta.url);
await build({
  entryPoints: [fileURLToPath(new URL('main.js', import.meta.url))],
  outfile: fileURLToPath(outfile),
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
  external: ['agentrole'],
});
await import(outfile.href);
