import { groupBy } from '../collections.js';
import type { RolePlan } from '../plan/plan.js';
import { ident } from '../quote.js';
import { count, list } from '../words.js';
import { changeSummary, MARKS, names, readDetails, readSummary } from './phrases.js';
import type { Entry, Sheet } from './sheet.js';

const TONES = { gained: 'green', changed: 'yellow', lost: 'red' } as const;

const ACTIONS: Partial<Record<RolePlan['action'], string>> = {
  create: 'a new role',
  adopt: 'adopted; its old grants go for good',
  resume: 'its first apply did not finish',
};

export const roleRemark = ({ action, state }: RolePlan): string => {
  const remark = state === 'disabled' ? 'disabled, and it stays so' : ACTIONS[action];
  return remark ? ` (${remark})` : '';
};

export const lostEntries = ({ changes }: RolePlan): Entry[] =>
  changes
    .filter(({ kind }) => kind === 'lost')
    .map(({ table }) => ({ label: `${MARKS.lost} ${table}`, texts: ['loses all access'], tone: TONES.lost }));

function readEntries({ reads, changes }: RolePlan): Entry[] {
  const changed = new Map(changes.map((change) => [change.table, change]));
  return reads.map((read) => {
    const change = changed.get(read.table);
    return {
      label: `${change ? MARKS[change.kind] : ' '} ${read.table}`,
      texts: [readSummary(read), ...(change?.kind === 'changed' ? [changeSummary(change)] : []), ...readDetails(read)],
      tone: change && TONES[change.kind],
    };
  });
}

function leftOut(sheet: Sheet, { name, skipped, unlisted }: RolePlan): void {
  if (skipped.length + unlisted.length === 0) return;
  sheet.heading(`${ident(name)} cannot read`);
  const entries = [...groupBy(skipped, ({ reason }) => reason)].flatMap(([reason, group]): Entry[] => {
    const tables = group.map(({ table }) => table);
    return tables.length <= 5
      ? tables.map((label) => ({ label, texts: [reason] }))
      : [{ label: count(tables.length, 'table'), texts: [`each: ${reason}`, list(tables, 10)] }];
  });
  if (unlisted.length > 0) {
    entries.push({ label: count(unlisted.length, 'table'), texts: [`not in the policy: ${list(unlisted)}`] });
  }
  sheet.entries(entries, 4);
}

function tiedDown(sheet: Sheet, { reads }: RolePlan): void {
  const tied = reads.filter((read) => read.tied.length > 0);
  if (tied.length === 0) return;
  sheet.heading('Tied down by a view or condition');
  sheet.entries(
    tied.slice(0, 20).map((read) => ({ label: read.table, texts: [names(read.tied)] })),
    4,
  );
  if (tied.length > 20) sheet.text(`... and columns of ${count(tied.length - 20, 'more table')}.`, 4);
  sheet.text('Before a migration drops or retypes one of these columns, run agentrole detach; afterwards, apply.', 2);
}

/** What one role will read, and what it will not. */
export function access(sheet: Sheet, role: RolePlan): void {
  sheet.heading(`${ident(role.name)}${roleRemark(role)} reads ${count(role.reads.length, 'table')}`);
  sheet.entries([...readEntries(role), ...lostEntries(role)], 2);
  leftOut(sheet, role);
  tiedDown(sheet, role);
}
