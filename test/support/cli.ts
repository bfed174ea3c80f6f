import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { bundle, ROOT } from '../../scripts/bundle.js';

// Below node_modules, so that the bundle finds the packages that it leaves external.
const CACHE = join(ROOT, 'node_modules/.cache/agentrole');
const SHIPPED = ['package.json', 'agentrole.schema.json', 'migrations', 'templates'];
const DAY = 86_400_000;

function filesOf(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return [];
  return stats.isDirectory() ? readdirSync(path).flatMap((name) => filesOf(join(path, name))) : [path];
}

/** A build is named after its sources and appears by one rename, so runs that share a checkout cannot disturb each other. */
async function buildOnce() {
  const hash = createHash('sha256');
  for (const name of ['src', 'scripts', 'package-lock.json', ...SHIPPED]) {
    for (const file of filesOf(join(ROOT, name))) hash.update(file).update(readFileSync(file));
  }
  const folder = join(CACHE, hash.digest('hex').slice(0, 16));
  if (existsSync(folder)) return folder;

  mkdirSync(CACHE, { recursive: true });
  for (const old of readdirSync(CACHE).map((name) => join(CACHE, name))) {
    const stats = statSync(old, { throwIfNoEntry: false });
    if (stats && stats.mtimeMs < Date.now() - DAY) rmSync(old, { recursive: true, force: true });
  }
  const draft = mkdtempSync(join(CACHE, 'draft-'));
  try {
    await bundle(join(draft, 'dist'));
    for (const name of SHIPPED.filter((each) => existsSync(join(ROOT, each)))) {
      cpSync(join(ROOT, name), join(draft, name), { recursive: true });
    }
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (!existsSync(folder)) throw error;
  }
  return folder;
}

/** A built copy of the package. */
export const PACKAGE = await buildOnce();
export const CLI = join(PACKAGE, 'dist/cli.cjs');

let root: string | undefined;
afterAll(() => root && rmSync(root, { recursive: true, force: true }));

/** A new working folder that holds these files. */
export function folderWith(files: Record<string, string | Uint8Array> = {}) {
  root ??= mkdtempSync(join(tmpdir(), 'agentrole-cli-'));
  const folder = mkdtempSync(join(root, 'cwd-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export interface CliOptions {
  /** By default, an empty folder. */
  readonly cwd?: string;
  /** Added to the test's own environment. `undefined` removes a variable. */
  readonly env?: Record<string, string | undefined>;
  /** Without it, the input stays open and silent, as a CI job's may. */
  readonly stdin?: string;
}

export interface CliResult {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** `output` grows while the command runs. */
export function startCli(args: readonly string[], { cwd = folderWith(), env, stdin }: CliOptions = {}) {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd,
    env: { ...process.env, FORCE_COLOR: undefined, NO_COLOR: undefined, ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {});
  if (stdin !== undefined) child.stdin.end(stdin);
  const done = new Promise<CliResult>((resolve, reject) => {
    child.on('error', reject).on('close', (code) => resolve({ code, ...output }));
  });
  return { child, output, done };
}

export const cli = (args: readonly string[], options?: CliOptions) => startCli(args, options).done;
