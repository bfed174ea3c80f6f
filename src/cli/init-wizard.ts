import { checkbox, confirm, input, select } from '@inquirer/prompts';
import type { Interview } from '../init/interview.js';
import { ident, printable } from '../quote.js';
import { roleSummary } from '../report/init-text.js';
import { Sheet } from '../report/sheet.js';
import { count, list } from '../words.js';
import { pickTables } from './init-picker.js';
import { note, styleOf } from './output.js';

const sheet = () => new Sheet(styleOf(process.stderr));
const tell = (text: string) => note(sheet().text(text).toString());

export function wizard(signal: AbortSignal): Interview {
  const terminal = { output: process.stderr, signal };
  const choose = (message: string, no: string, yes: string) =>
    select(
      {
        message: printable(message),
        choices: [
          { name: no, value: false },
          { name: yes, value: true },
        ],
      },
      terminal,
    );
  return {
    overwrite: (file) => confirm({ message: `${printable(file)} exists. Replace it?`, default: false }, terminal),
    async role(suggested, problem) {
      const validate = (name: string) => printable(problem(name.trim()) ?? '') || true;
      return (await input({ message: "Name of the agent's role", default: suggested, validate }, terminal)).trim();
    },
    template: (templates, suggested) =>
      select(
        {
          message: 'What is the agent for?',
          choices: templates.map(({ name, description }) => ({ value: name, description })),
          default: suggested,
        },
        terminal,
      ),
    schemas: (offers) =>
      checkbox(
        {
          message: 'Which schemas?',
          choices: offers.map(({ name, tables, caution }) => ({
            value: name,
            name: `${printable(name)} (${count(tables, 'table')}${caution ? `; ${caution}` : ''})`,
            short: printable(name),
            checked: !caution,
          })),
          required: true,
          pageSize: 15,
        },
        terminal,
      ),
    tables: (offers) => pickTables({ message: 'Which tables?', offers }, terminal),
    rows(role, tables) {
      tell(`Row security guards ${count(tables.length, 'table')}: ${list(tables)}.`);
      return choose(
        `Which of those rows may ${ident(role)} read?`,
        'None for now: write the tables commented out',
        "All: every user's rows, whatever your row policies say",
      );
    },
    personal(columns) {
      tell(`What looks like personal data is in ${count(columns.length, 'column')}: ${list(columns)}.`);
      return choose('May the agent read personal data?', 'Yes, read those columns', 'No, withhold them');
    },
    update(file, roles) {
      const summary = sheet();
      for (const role of roles) roleSummary(summary, role, true);
      note(summary.toString());
      return confirm({ message: `Update ${printable(file)}?`, default: true }, terminal);
    },
  };
}
