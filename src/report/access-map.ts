// Roles by tables, as the catalog has them. A policy only supplies the reasons, and never what is shown as closed.

import type { TableReach } from '../access/table-reach.js';
import { compareText, unique } from '../collections.js';
import type { RoleCheck } from '../commands/check.js';
import type { TableAccess } from '../plan/plan.js';
import { ident } from '../quote.js';
import { listed } from './findings.js';
import { maskText, oneLine } from './phrases.js';

/** The gravest first. */
export const LEVELS = [
  'writable',
  'beyond policy',
  'secrets',
  'masked',
  'filtered',
  'some columns',
  'our view',
  'whole',
  'hidden',
] as const;

export type Level = (typeof LEVELS)[number];

export interface ColumnCell {
  readonly state: 'readable' | 'masked' | 'hidden' | 'beyond policy' | 'secret';
  readonly why?: string;
}

export interface Cell {
  readonly levels: readonly Level[];
  readonly columns: ReadonlyMap<string, ColumnCell>;
  readonly remarks: readonly string[];
}

export interface MapRow {
  readonly table: string;
  readonly form: string;
  /** One for each role. */
  readonly cells: readonly Cell[];
}

export type MapRole = Pick<RoleCheck, 'name' | 'tables'> & Partial<Pick<RoleCheck, 'policy' | 'drift' | 'findings'>>;

const HIDDEN: Cell = { levels: ['hidden'], columns: new Map(), remarks: [] };

interface Sources {
  readonly reach: TableReach;
  /** Our view of the table, and what the policy says of it. */
  readonly view?: TableReach;
  readonly read?: TableAccess;
  readonly hasPolicy: boolean;
  /** Its view or condition is not the policy's, so neither can be vouched for. */
  readonly edited: boolean;
}

function columnOf(name: string, { reach, view, read, hasPolicy, edited }: Sources): ColumnCell {
  const direct = reach.rows !== 'none' && reach.readable.includes(name);
  if (!direct && !view?.readable.includes(name)) {
    return { state: 'hidden', why: read?.withheld.find(({ column }) => column === name)?.reason };
  }
  const mask = read?.masks.find(({ column }) => column === name)?.mask;
  if (hasPolicy && (!read?.columns.includes(name) || (direct && read.view) || (mask && edited))) {
    return { state: 'beyond policy' };
  }
  if (mask) return { state: 'masked', why: maskText(mask) };
  return { state: direct && reach.secrets.includes(`${reach.table}.${ident(name)}`) ? 'secret' : 'readable' };
}

function cellOf(sources: Sources): Cell {
  const { reach, view, read, edited } = sources;
  const columns = new Map([...reach.readable, ...reach.unreadable].map((name) => [name, columnOf(name, sources)]));
  const states = new Set([...columns.values()].map(({ state }) => state));
  const reads = [...states].some((state) => state !== 'hidden');
  const filtered = reach.rows === 'none' ? view !== undefined && read?.condition !== undefined : reach.rows === 'some';
  const holds: Record<Level, boolean> = {
    writable: reach.writes.length > 0,
    'beyond policy': states.has('beyond policy') || (reads && edited),
    secrets: reach.secrets.length > 0,
    masked: states.has('masked'),
    filtered: reads && filtered && !edited,
    'some columns': reads && states.has('hidden'),
    'our view': reads && reach.served,
    whole: reads && !filtered && !states.has('hidden') && !states.has('masked') && !reach.served,
    hidden: !reads && reach.writes.length === 0,
  };
  const levels = LEVELS.filter((level) => holds[level]);
  const remarks = [
    holds.writable && `Holds ${reach.writes.join(', ')}.`,
    holds.filtered && (read?.condition ? `Rows where ${oneLine(read.condition)}` : 'A row policy decides which rows.'),
    reach.readable.length > 0 && reach.rows === 'none' && 'Row security lets no row through.',
    view && `Read through the view ${view.table}.`,
    reach.served && "agentrole's own view. agentrole check shows its masks and condition.",
    holds.secrets && `Secrets: ${reach.secrets.join(', ')}.`,
  ].flatMap((remark) => remark || []);
  return { levels, columns, remarks };
}

function cellsOf({ tables, policy, drift = [], findings = [] }: MapRole): Map<string, { form: string; cell: Cell }> {
  const reaches = new Map(tables.map((reach) => [reach.table, reach]));
  const reads = new Map(policy?.map((read) => [read.table, read]));
  const views = new Set(policy?.map((read) => read.view));
  const edits = new Set(
    drift.filter(({ kind, change }) => kind === 'wider' && change !== 'revoke').map((each) => each.table),
  );
  // An extension's reference data, say, which no policy has to list.
  const residual = new Set(listed(findings, 'residual').map(({ object }) => object));
  const routed = new Set(findings.filter((each) => each.class === 'route').map(({ object }) => object));
  const own = tables.filter(({ table, writes }) => !views.has(table) || writes.length > 0);
  return new Map(
    own.map((reach) => {
      const read = reads.get(reach.table);
      const view = read?.view === undefined ? undefined : reaches.get(read.view);
      const hasPolicy =
        policy !== undefined &&
        !(!read && reach.extension && residual.has(ident(reach.extension)) && !routed.has(reach.table));
      const edited = edits.has(reach.table) || (view !== undefined && edits.has(view.table));
      return [reach.table, { form: reach.form, cell: cellOf({ reach, view, read, hasPolicy, edited }) }];
    }),
  );
}

export const gravest = ({ levels }: Cell): Level => levels[0] ?? 'hidden';

/** The tables that need a look come first. */
export function accessMap(roles: readonly MapRole[]): MapRow[] {
  const byRole = roles.map(cellsOf);
  const rank = ({ cells }: MapRow) => Math.min(...cells.map((cell) => LEVELS.indexOf(gravest(cell))));
  return unique(byRole.flatMap((cells) => [...cells.keys()]))
    .map((table) => ({
      table,
      form: byRole.flatMap((cells) => cells.get(table)?.form ?? [])[0] ?? 'table',
      cells: byRole.map((cells) => cells.get(table)?.cell ?? HIDDEN),
    }))
    .sort((a, b) => rank(a) - rank(b) || compareText(a.table, b.table));
}
