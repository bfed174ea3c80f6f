import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

export const ROOT = fileURLToPath(new URL('../', import.meta.url));

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(ROOT, folder, 'package.json'), 'utf8'));
  const files = readdirSync(join(ROOT, folder));
  const read = (pattern) =>
    files.filter((file) => pattern.test(file)).map((file) => readFileSync(join(ROOT, folder, file), 'utf8'));
  const texts = read(/^(licen[cs]e|copying|notice)/i);
  // Some packages keep the notice at the end of their README.
  const fromReadme = read(/^readme/i).flatMap((text) => text.match(/^#+ *licen[cs]e[\s\S]*/im) ?? []);
  return [`${name} ${version} (${license})`, ...(texts.length > 0 ? texts : fromReadme)].join('\n\n').trim();
}

/** Node opens a few large files much sooner than the thousand small ones of our dependencies. */
export async function bundle(outdir) {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts' },
    outdir,
    // src/package-files.ts counts on every chunk lying directly in outdir.
    chunkNames: '[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    minify: true,
    // These load WebAssembly or native code from their own folders.
    external: ['libpg-query', '@napi-rs/keyring', 'pg-native'],
    // Its main file hides its imports from a bundler.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    // Without one, `pg` loads all of `fetch` just to see whether it runs on Cloudflare.
    define: { navigator: '{ "userAgent": "Node.js" }' },
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    metafile: true,
    logLevel: 'warning',
  });
  chmodSync(join(outdir, 'cli.js'), 0o755);
  const packages = Object.keys(metafile.inputs).flatMap(
    (path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
  );
  const notices = [...new Set(packages)].sort().map(licenceOf);
  writeFileSync(join(outdir, 'THIRD-PARTY-LICENSES.txt'), `${notices.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);
}
