import { expect, test } from 'vitest';
import { blocksOf, expectGenerated, filesIn, PAGES, program, read, spansOf } from './support.js';

const { commands } = program();
const names = commands.map((command) => command.name());
const PLACEHOLDER = /^[A-Z]+$/;

function faultsOf(line) {
  const [name, ...words] = line.match(/"[^"]*"|'[^']*'|\S+/g);
  if (PLACEHOLDER.test(name) || ['--help', '--version'].includes(name)) return [];
  const command = commands.find((each) => each.name() === name);
  if (!command) return [`${line}: no such command`];
  let free = command.registeredArguments.length;
  while (words.length > 0) {
    const word = words.shift();
    const option = command.options.find(({ long, short }) => word === long || word === short);
    if (!option && (word.startsWith('-') ? word !== '--help' : free-- === 0)) return [`${line}: ${word} is unknown`];
    const value = option?.required ? words.shift() : undefined;
    if (value && !PLACEHOLDER.test(value) && option.argChoices?.includes(value) === false) {
      return [`${line}: ${value} is not a choice`];
    }
  }
  return [];
}

const callsIn = (text) =>
  [...text.matchAll(/(?:^ *(?:- |# {3})?|[|&] )agentrole ([^\n#|>&]+)/gm)].map(([, line]) => line);

test('a wrong command, flag, choice or argument is noticed', () => {
  const wrong = ['aply', 'check --yes', 'plan --format html', 'apply now'];
  expect(wrong.flatMap((line) => callsIn(`true && agentrole ${line} # why`)).flatMap(faultsOf)).toHaveLength(4);
});

test.each(PAGES)('%s shows only real commands and flags', (page) => {
  const text = read(page);
  const spans = spansOf(text).filter((span) => span !== 'agentrole PERSON CLIENT/VERSION');
  const bare = spans.filter((span) => names.some((name) => span.startsWith(`${name} --`)));
  expect([...[...blocksOf(text, 'sh'), ...spans].flatMap(callsIn), ...bare].flatMap(faultsOf)).toEqual([]);
  expect(text).not.toMatch(/npx (-\S+ )*agentrole/);
});

test('so do the examples', () => {
  const calls = [...filesIn('examples', '.yml'), ...filesIn('examples', '.yaml')].map(read).flatMap(callsIn);
  expect(calls).toContain('detach --yes');
  expect(calls.flatMap(faultsOf)).toEqual([]);
});

test('commands.md has every variable', () => {
  const source = filesIn('src', '.ts').map(read).join('\n');
  const variables = [...source.matchAll(/env\.(AGENTROLE_\w+)/g)].map(([, name]) => name);
  expect(spansOf(read('docs/commands.md'))).toEqual(expect.arrayContaining(variables));
});

test('the reference is what --help says', async () => {
  const help = program().createHelp();
  const cell = (text) => text.replace(/[*|]/g, '\\$&');
  const row = (option) => `| \`${option.flags}\` | ${cell(help.optionDescription(option))} |`;
  const table = (rows) => (rows.length > 0 ? [['| Option | Meaning |', '|---|---|', ...rows].join('\n')] : []);
  const optionsOf = (command) => command.options.filter(({ hidden }) => !hidden);
  // --role has several meanings, so it stays with each command.
  const rows = commands
    .flatMap(optionsOf)
    .filter(({ long }) => long !== '--role')
    .map(row);
  const shared = [...new Set(rows)].filter((each) => rows.filter((other) => other === each).length >= 3);

  const sections = commands.flatMap((command) => {
    const common = optionsOf(command)
      .filter((option) => shared.includes(row(option)))
      .map(({ long }) => `\`${long}\``);
    const description = command.description().replace(/^./, (first) => first.toUpperCase());
    return [
      `### ${command.name()}`,
      `${description}.${common.length > 0 ? ` It takes the shared ${common.join(', ')}.` : ''}`,
      ...table([
        ...command.registeredArguments.map((each) => `| \`[${each.name()}]\` | ${cell(each.description)} |`),
        ...optionsOf(command)
          .map(row)
          .filter((each) => !shared.includes(each)),
      ]),
    ];
  });
  const text = ['### Shared options', ...table(shared), ...sections].join('\n\n');
  await expectGenerated('docs/commands.md', 'reference', `\n${text}\n`);
});
