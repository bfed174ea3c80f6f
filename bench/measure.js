import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../../dist/cli.cjs', import.meta.url));

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export const figure = (value) => (value === undefined ? '' : Math.round(value).toLocaleString('en'));

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Runs a program to its end, reading all its output, and throws unless it exits as expected. */
export async function exec(program, args, { input, status = 0, ...options } = {}) {
  const child = spawn(program, args, options);
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk) => (output = (output + chunk).slice(-4000)));
  child.stdin.end(input);
  const [code] = await once(child, 'close');
  if (code !== status) throw new Error(`${program} ${args.join(' ')} exited with ${code}:\n${output}`);
}

/** The environment under which a Node process leaves its peak memory behind, and the way to read that in MB. */
export function memoryProbe(folder) {
  const [hook, result] = [join(folder, 'peak.cjs'), join(folder, 'peak')];
  writeFileSync(
    hook,
    `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(result)}, String(process.resourceUsage().maxRSS)))`,
  );
  return {
    env: { NODE_OPTIONS: `--require ${JSON.stringify(hook)}` },
    read: () => Number(readFileSync(result, 'utf8')) / 1024,
  };
}

export function printTable(header, rows) {
  for (const cells of [header, header.map((_, index) => (index === 0 ? '---' : '---:')), ...rows])
    console.log(`| ${cells.join(' | ')} |`);
}
