// Wording that several formats share. Everything here is raw text, for the format to escape.

import type { LoginTest } from '../apply/login-test.js';
import type { Trial } from '../apply/trial.js';
import { groupBy } from '../collections.js';
import type { AccessChange, TableAccess } from '../plan/plan.js';
import { ident } from '../quote.js';
import { count, list } from '../words.js';

export const number = (n: number): string => count(n, '').split(' ')[0] ?? '';

export const names = (items: readonly string[], most = Number.POSITIVE_INFINITY): string =>
  list(items.map(ident), most);

export const oneLine = (sql: string): string => sql.trim().replace(/\s*\n\s*/g, ' ');

export const maskText = (mask: string): string => (/^\w+$/.test(mask) ? `${mask} mask` : `as ${oneLine(mask)}`);

export function readSummary({ columns, withheld, condition, form }: TableAccess): string {
  const total = columns.length + withheld.length;
  const whole = total > 2 ? `all ${total} columns` : total === 2 ? 'both columns' : 'its one column';
  return [
    withheld.length > 0 ? `${columns.length} of ${total} columns` : whole,
    condition && `rows where ${oneLine(condition)}`,
    !form.endsWith('table') && `a ${form}`,
  ]
    .filter(Boolean)
    .join(', ');
}

export const readDetails = ({ masks, withheld, overridden, view }: TableAccess): string[] =>
  [
    masks.length > 0 && `masked: ${masks.map(({ column, mask }) => `${ident(column)} (${maskText(mask)})`).join(', ')}`,
    ...[...groupBy(withheld, ({ reason }) => reason)].map(
      ([reason, group]) => `withheld: ${names(group.map(({ column }) => column))} (${reason})`,
    ),
    overridden.length > 0 && `override: ${names(overridden)} would be withheld, but "columns" lists it`,
    view && `read through the view ${view}`,
  ].flatMap((line) => line || []);

export const changeSummary = ({ gained, lost, filter }: AccessChange): string =>
  [
    gained.length > 0 && `gains ${names(gained)}`,
    lost.length > 0 && `loses ${names(lost)}`,
    filter && 'its row condition or masks change',
  ]
    .filter(Boolean)
    .join('; ');

export const MARKS = { gained: '+', changed: '~', lost: '-' } as const;

/** "gains 3 tables and loses 1 table". */
export function changeTotals(changes: readonly AccessChange[]): string {
  const byKind = groupBy(changes, ({ kind }) => kind);
  const part = (kind: AccessChange['kind'], verb: string) => {
    const size = byKind.get(kind)?.length;
    return size ? `${verb} ${count(size, 'table')}` : [];
  };
  return list([part('gained', 'gains'), part('lost', 'loses'), part('changed', 'has different access to')].flat());
}

export const failureText = ({ expected, sql, error }: Trial['failures'][number]): string =>
  expected === 'refused'
    ? `Allowed, but should be refused: ${sql}`
    : `Failed, but should work: ${sql}${error ? ` (${error})` : ''}`;

export function loginSummary(login: LoginTest): string {
  const role = ident(login.role);
  if (login.kind === 'skipped') return `Did not log in as ${role}: ${login.reason.replace(/\.$/, '')}.`;
  if (login.kind === 'failed') return `Could not log in as ${role}: ${login.reason}`;
  const { tables, of, reads, writes, inconclusive, failures } = login.trial;
  const where = tables < of ? `${number(tables)} of ${count(of, 'table')}` : count(tables, 'table');
  const outcome = [
    failures.length > 0 && `${number(failures.length)} went the wrong way`,
    inconclusive > 0 && `${number(inconclusive)} showed nothing (a lock or another error)`,
  ].flatMap((part) => part || []);
  const tried = `${count(reads, 'read')} and ${count(writes, 'write')} on ${where}`;
  return `Logged in as ${role} and tried ${tried}: ${list(outcome) || 'each was allowed or refused as the policy says'}.`;
}
