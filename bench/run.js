// Bundles the benchmark, which shares the tests' TypeScript harness, and runs it against the built package.

import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

const bundled = new URL('.build/main.js', import.meta.url);
await build({
  input: fileURLToPath(new URL('main.js', import.meta.url)),
  platform: 'node',
  external: /^[\w@][^:]/,
  output: { file: fileURLToPath(bundled), codeSplitting: false },
});
await import(bundled.href);
