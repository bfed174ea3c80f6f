import { expect, test } from 'vitest';
import { duration } from '../../src/cli/options.js';
import { cli, folderWith } from '../support/cli.js';

const COMMANDS = 'init plan apply url check audit rotate disable enable detach destroy login serve log'.split(' ');

test.each(COMMANDS)('%s --help has an example', async (command) => {
  const { code, stdout, stderr } = await cli([command, '--help']);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(new RegExp(`Examples?:(\\n.*)+agentrole ${command}`));
});

test.each([
  [[], 'Usage: agentrole'],
  [['plna'], 'Did you mean plan?'],
  [['plan', '--frmat', 'json'], 'Did you mean --format?'],
  [['plan', '--format', 'xml'], 'text, sql, json, markdown'],
  [['plan', 'extra'], 'too many arguments'],
  [['plan', '--db', ''], 'It is empty'],
  [['disable', '--role', ''], 'It is empty'],
  [['apply', '--lock-wait', 'soon'], 'such as 500ms'],
  [['plan'], 'No database given'],
  [['plan', '--config', 'nowhere.yaml'], 'no such file'],
])('bad usage exits 1: %j', async (args, message) => {
  const { code, stdout, stderr } = await cli(args);
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test.each([['plan', '--url=URL'], ['URL'], ['plan', '--format', 'URL'], ['audit', 'URL'], ['plan', '--config', 'URL']])(
  'a URL in the wrong place is not echoed: %s %s',
  async (...args) => {
    const { code, stderr } = await cli(args.map((arg) => arg.replace('URL', 'postgresql://me:hunter2@127.0.0.1/shop')));
    expect(code).toBe(1);
    expect(stderr).not.toContain('hunter2');
  },
);

test('durations', () => {
  expect(['500ms', '30s', '30', '1.5m', '2 min', '1H', '0'].map(duration)).toEqual([500, 3e4, 3e4, 9e4, 12e4, 36e5, 0]);
  for (const text of ['', '-1s', '5 days', '1constructor']) expect(() => duration(text)).toThrow('Give a duration');
});

test('a .env that is not UTF-8 is refused, and a folder of that name is passed over', async () => {
  const utf16 = folderWith({ '.env': Buffer.from('\ufeffDATABASE_URL=x', 'utf16le') });
  expect((await cli(['plan'], { cwd: utf16 })).stderr).toContain('Save it as UTF-8');
  expect((await cli(['plan'], { cwd: folderWith({ '.env/bin/python': '' }) })).stderr).toContain('No database given');
});
