// GitHub turns @names, #numbers and addresses into links even where they are escaped, so data appears only as code.

import { isBlocked, type Plan, type RolePlan, statementsOf } from '../plan/plan.js';
import { ident, printable } from '../quote.js';
import { count } from '../words.js';
import { access, roleRemark } from './access-text.js';
import { blockers } from './blocked-text.js';
import { decisions } from './decisions-text.js';
import { leftOpen } from './findings-text.js';
import { inert } from './inert.js';
import { changeSummary, changeTotals, readDetails, readSummary } from './phrases.js';
import { nothingToDo } from './plan-text.js';
import { Sheet } from './sheet.js';
import { statements, statementTotals } from './statements-text.js';
import { createStyle } from './style.js';

/** A comment holds 65,536 characters. The rest is left to whoever posts it. */
const LIMIT = 60_000;
const MOST_ROLES = 12;
const LONGEST_LINE = 1500;
const WIDTH = 100;

const longestTicks = (text: string) => (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);

function span(text: string): string {
  const ticks = '`'.repeat(longestTicks(text) + 1);
  const space = ticks.length > 1 ? ' ' : '';
  return `${ticks}${space}${inert(printable(text))}${space}${ticks}`;
}

/** As many whole lines as fit in `budget` characters, fences included. */
function clipped(text: string, budget: number): string {
  const lines = text.trimEnd().split('\n');
  const kept: string[] = [];
  let [size, ticks] = [100, 0];
  for (const whole of lines) {
    const line = whole.length > LONGEST_LINE ? `${whole.slice(0, LONGEST_LINE)} ...` : whole;
    size += line.length + 1;
    ticks = Math.max(ticks, longestTicks(line));
    if (size + 2 * ticks > budget) break;
    kept.push(line);
  }
  const left = lines.length - kept.length;
  return [...kept, ...(left > 0 ? [`... ${count(left, 'more line')}; agentrole plan shows everything`] : [])].join(
    '\n',
  );
}

function fenced(language: string, text: string): string {
  const fence = '`'.repeat(Math.max(3, longestTicks(text) + 1));
  return text && `${fence}${language}\n${text}\n${fence}`;
}

function written(write: (sheet: Sheet) => void, width?: number): string {
  const sheet = new Sheet(createStyle({ width }));
  write(sheet);
  return sheet.toString();
}

const folded = (summary: string, block: string) =>
  block && `<details>\n<summary>${summary}</summary>\n\n${block}\n\n</details>`;

const DIFF_MARKS = { lost: '-', changed: '!', gained: '+' } as const;

function roleChanges(role: RolePlan, budget: number): string[] {
  const reads = new Map(role.reads.map((read) => [read.table, read]));
  // Each kind has a share of its own, so that a thousand gains cannot push out one loss. Overrides lead theirs.
  const overrides = (table: string) => reads.get(table)?.overridden.length ?? 0;
  const kinds = (['gained', 'changed', 'lost'] as const).flatMap((kind) => {
    const changes = role.changes.filter((change) => change.kind === kind);
    const entries = changes
      .sort((a, b) => overrides(b.table) - overrides(a.table))
      .map((change) => {
        const read = reads.get(change.table);
        const texts = read ? [readSummary(read), ...readDetails(read)] : ['loses all access'];
        if (kind === 'changed') texts.unshift(changeSummary(change));
        return { label: `${DIFF_MARKS[kind]} ${change.table}`, texts };
      });
    return entries.length > 0 ? written((sheet) => sheet.entries(entries), WIDTH) : [];
  });
  return [
    `**${span(ident(role.name))}**${roleRemark(role)} ${changeTotals(role.changes) || 'is granted the same columns as before'}.`,
    fenced('diff', kinds.map((text) => clipped(text, budget / kinds.length)).join('\n')),
  ];
}

/** For a pull request: who gains or loses access, then what needs a decision, with the rest folded. */
export function planMarkdown(plan: Plan): string {
  const changing = statementsOf(plan).length > 0;
  const status = isBlocked(plan) ? 'blocked' : changing ? 'changes' : 'no changes';
  const parts = [`### agentrole plan for ${span(ident(plan.target.database))}: ${status}`];
  const left = () => LIMIT - parts.join('\n\n').length - 200;
  const block = (language: string, most: number, write: (sheet: Sheet) => void) =>
    fenced(language, clipped(written(write, WIDTH), Math.min(most, left())));

  const roles = plan.roles.toSorted((a, b) => Math.sign(b.changes.length) - Math.sign(a.changes.length));
  const shown = roles.slice(0, MOST_ROLES);
  for (const role of shown) parts.push(...roleChanges(role, Math.min(9000, 18_000 / shown.length)));
  if (roles.length > shown.length) parts.push(`And ${count(roles.length - shown.length, 'more role')}.`);
  if (isBlocked(plan)) parts.push(block('text', 10_000, (sheet) => blockers(sheet, plan)));
  else parts.push(changing ? `**Plan:** ${statementTotals(plan)}.` : nothingToDo(plan));
  parts.push(block('text', 8000, (sheet) => decisions(sheet, plan)));

  const everything = block('text', 8000, (sheet) => {
    leftOpen(sheet, plan.findings);
    for (const role of plan.roles) access(sheet, role);
  });
  parts.push(folded('What stays open, and all that each role reads', everything));
  const sql = block('sql', LIMIT, (sheet) => statements(sheet, plan, 0));
  parts.push(folded(`SQL (${count(statementsOf(plan).length, 'statement')})`, sql));
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}
