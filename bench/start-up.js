import { CLI, exec, figure, median, printTable, timed } from './measure.js';

export async function startUp({ runs }) {
  const [empty, help] = [[], []];
  for (let run = 0; run < runs * 6; run++) {
    empty.push(await timed(() => exec(process.execPath, ['-e', ''])));
    help.push(await timed(() => exec(process.execPath, [CLI, '--help'])));
  }
  printTable(
    ['', 'ms'],
    [
      ['An empty Node process', figure(median(empty))],
      ['`agentrole --help`', figure(median(help))],
    ],
  );
}
