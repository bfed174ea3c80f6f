import { spawn } from 'node:child_process';
import { appendFileSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { summaryOf } from './summary.js';

const CLI = fileURLToPath(new URL('../dist/cli.cjs', import.meta.url));
// Not `url`, whose output can be a password.
const COMMANDS = ['plan', 'apply', 'check', 'audit', 'detach', 'rotate', 'disable', 'enable', 'destroy'];
const EXTENSIONS = { text: 'txt', markdown: 'md' };

const input = (name) => process.env[`AGENTROLE_INPUT_${name}`]?.trim() ?? '';
const flag = (name, value) => (value ? [`--${name}=${value}`] : []);

const command = input('COMMAND');
const format = input('FORMAT') || (command === 'plan' ? 'markdown' : 'text');
const extra = input('ARGS')
  .split('\n')
  .map((line) => line.trim())
  .filter(Boolean);

function objection() {
  if (!COMMANDS.includes(command)) return `command must be one of: ${COMMANDS.join(', ')}.`;
  // The CLI would go on to DATABASE_URL, which may be another database.
  if (!process.env.AGENTROLE_DATABASE_URL?.trim()) {
    return 'database-url is empty. Is the secret set? A pull request from a fork gets none.';
  }
  if (extra.some((each) => /^--(format|db)\b/.test(each))) return 'Use the inputs format and database-url, not args.';
}

function run() {
  const role = input('ROLE');
  const args = [
    command,
    ...flag('config', input('CONFIG')),
    ...flag('format', format === 'text' ? '' : format),
    ...(command === 'plan' ? ['--exit-code'] : []),
    ...extra,
    ...(command === 'audit' && role ? ['--', role] : flag('role', role)),
  ];
  const child = spawn(process.execPath, [CLI, ...args], {
    stdio: ['ignore', 'pipe', 'pipe'],
    env: {
      ...process.env,
      FORCE_COLOR: '0',
      // A self-hosted runner keeps its home folder, where a password must not stay behind for other jobs.
      AGENTROLE_CONFIG_DIR: process.env.AGENTROLE_CONFIG_DIR || join(process.env.RUNNER_TEMP, 'agentrole-config'),
    },
  });
  // A cancelled job signals this process alone, and the CLI must get to roll back.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
      if (name === 'stderr' || ['text', 'markdown', 'sql'].includes(format)) process[name].write(text);
    });
  }
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code) => resolve({ code: code ?? 1, ...output }));
  });
}

const refusal = objection();
if (refusal) console.log(`::error::${refusal}`);
const { code, stdout, stderr } = refusal ? { code: 1, stdout: '', stderr: refusal } : await run();

const changes = command === 'plan' && (code === 0 || code === 2) ? code === 2 : '';
const exitCode = changes && !extra.includes('--exit-code') ? 0 : code;
const report =
  stdout &&
  join(mkdtempSync(join(process.env.RUNNER_TEMP, 'agentrole-')), `${command}.${EXTENSIONS[format] ?? format}`);
if (report) writeFileSync(report, stdout);

appendFileSync(process.env.GITHUB_OUTPUT, `exit-code=${exitCode}\nchanges=${changes}\nreport=${report}\n`);
appendFileSync(
  process.env.GITHUB_STEP_SUMMARY,
  summaryOf({ command: refusal ? 'action' : command, format, code: changes ? 0 : code, stdout, stderr }),
);
process.exitCode = exitCode;
