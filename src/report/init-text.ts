import { groupBy, unique } from '../collections.js';
import type { InitResult } from '../commands/init.js';
import type { InitRole } from '../init/interview.js';
import { isBlocked } from '../plan/plan.js';
import { ident, shellWord } from '../quote.js';
import { count, list } from '../words.js';
import { blockers } from './blocked-text.js';
import { remarks } from './decisions-text.js';
import { Sheet } from './sheet.js';
import type { Style } from './style.js';

/** The flags that the next command must repeat. */
type Given = { readonly config?: string; readonly db?: string };

const WHY = {
  hidden: 'Hidden',
  rows: "Commented out for row security (--rows all reads every user's rows)",
  unsafe: 'Commented out (the file says why)',
  ungrantable: 'Commented out, as this admin cannot grant them',
};

function some(sheet: Sheet, label: string, names: readonly string[], most = 4): void {
  if (names.length > 0) sheet.text(`${label}: ${list(names, most)}`, 2);
}

const tables = (items: readonly { readonly table: string }[]) => items.map(({ table }) => table);
const columns = (items: readonly { readonly column: string }[]) => items.map(({ column }) => column);

export function roleSummary(sheet: Sheet, { name, added, leftOut, withheld, removed }: InitRole, updating: boolean) {
  const total = count(added.length, 'table or view', 'tables and views');
  sheet.text(`${ident(name)} ${updating ? 'gains' : 'will read'} ${total}.`);
  some(sheet, 'Added', updating ? added : []);
  some(sheet, 'Removed, as they no longer exist', removed);
  some(sheet, 'Withheld', columns(withheld));
  const groups = groupBy(leftOut, ({ why, reason }) => (why === 'unchosen' ? `Commented out (${reason})` : WHY[why]));
  for (const [label, group] of groups) some(sheet, label, tables(group));
}

function sampleSummary(sheet: Sheet, { tested, found, untested }: NonNullable<InitResult['sample']>): void {
  sheet
    .gap()
    .text(`Sampled ${count(tested, 'table')} and found likely credentials in ${count(found.length, 'column')}.`);
  some(sheet, 'Found in', columns(found));
  // In full, since nothing else says which tables went untested.
  for (const [reason, group] of groupBy(untested, (each) => each.reason)) {
    some(sheet, `Not sampled (${reason})`, tables(group), group.length);
  }
}

function nextStep(sheet: Sheet, { file, outcome, plan, roles }: InitResult, flags: Given): void {
  const config = flags.config === undefined ? '' : ` --config ${shellWord(file)}`;
  const adopt = plan?.roles.some(({ action }) => action === 'adopt') ? ' --adopt' : '';
  const rows = outcome === 'written' && roles.some(({ leftOut }) => leftOut.some(({ why }) => why === 'rows'));
  const first = !plan
    ? `uncomment the tables to read${rows ? ' (or run init again with --force --rows all)' : ''}`
    : isBlocked(plan)
      ? 'settle what blocks'
      : `review ${file}`;
  sheet.gap().text(`Next, ${first}, then run${flags.db === undefined ? '' : ' with the same --db'}:`);
  sheet.code(`agentrole plan${config}${adopt}`, 2, 'cyan');
}

export function initText(result: InitResult, flags: Given, style: Style): string {
  const { file, outcome, roles, plan, sample } = result;
  const sheet = new Sheet(style);
  if (outcome === 'declined') return sheet.text(`${file} was left as it is.`).toString();
  const headline = { written: `Wrote ${file}.`, updated: `Updated ${file}.`, unchanged: `${file} is up to date.` };
  sheet.heading(headline[outcome]);
  for (const role of outcome === 'unchanged' ? [] : roles) roleSummary(sheet, role, outcome === 'updated');
  if (sample) sampleSummary(sheet, sample);

  const closing = unique(plan?.findings.flatMap(({ id, status }) => (status === 'closing' ? id : [])) ?? []).length;
  const closes = closing > 0 ? [`apply will also close ${count(closing, 'route')} that PUBLIC holds open.`] : [];
  remarks(sheet, { notes: [...result.notes, ...closes], warnings: plan?.warnings ?? [] });
  if (plan && isBlocked(plan)) blockers(sheet, plan);
  nextStep(sheet, result, flags);
  return sheet.toString();
}
