import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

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

// Node loads CommonJS in much less time than modules, which counts for a command and not for a library.
const ENTRIES = [
  { input: { cli: 'src/cli/main.ts' }, format: 'cjs', ending: 'cjs' },
  { input: { index: 'src/index.ts' }, format: 'esm', ending: 'js' },
];

/** Node opens a few large files much sooner than the thousand small ones of our dependencies. */
export async function bundle(dir) {
  const builds = await build(
    ENTRIES.map(({ input, format, ending }) => ({
      cwd: ROOT,
      input,
      platform: 'node',
      // These load WebAssembly or native code from their own folders.
      external: ['libpg-query', '@napi-rs/keyring', 'pg-native'],
      // Their builds for Node hide their imports from a bundler.
      resolve: {
        alias: {
          'jsonc-parser': 'jsonc-parser/lib/esm/main.js',
          yaml: join(ROOT, 'node_modules/yaml/browser/index.js'),
        },
      },
      // Without a navigator, `pg` loads all of `fetch` just to see whether it runs on Cloudflare.
      transform: { target: 'node20.19', define: { navigator: '{ "userAgent": "Node.js" }' } },
      onLog: (level, log, report) => log.code?.startsWith('INEFFECTIVE_') || report(level, log),
      output: {
        dir,
        format,
        entryFileNames: `[name].${ending}`,
        // src/package-files.ts counts on every chunk lying directly in the folder.
        chunkFileNames: `[name]-[hash].${ending}`,
        minify: true,
      },
    })),
  );
  chmodSync(join(dir, 'cli.cjs'), 0o755);
  const packages = builds
    .flatMap(({ output }) => output.flatMap((chunk) => chunk.moduleIds ?? []))
    .flatMap((path) => relative(ROOT, path).match(/^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/) ?? []);
  const notices = [...new Set(packages)].sort().map(licenceOf);
  writeFileSync(join(dir, 'THIRD-PARTY-LICENSES.txt'), `${notices.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);
}
