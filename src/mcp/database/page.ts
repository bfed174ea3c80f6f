import type { Field } from './wire.js';

export interface Caps {
  readonly maxRows: number;
  readonly maxBytes: number;
}

export type Cell = string | number | boolean | null;

const CUT = '…[cut]';
const sizeOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

/** Short values stay whole, and the long ones share what room is left. */
function shortened(row: readonly Cell[], room: number): Cell[] {
  const upTo = (most: number) =>
    row.map((cell) => (typeof cell === 'string' && cell.length > most + CUT.length ? cell.slice(0, most) + CUT : cell));
  let most = room;
  while (most > 0 && sizeOf(upTo(most)) > room) most = Math.floor(most * 0.8);
  return upTo(most);
}

/** The first rows of a result: as many as the caps allow. */
export class Page {
  fields: readonly Field[] = [];
  readonly rows: (readonly Cell[])[] = [];
  /** The cap that was reached. `values` means that the first row alone was too large. */
  cut?: 'rows' | 'bytes' | 'values';
  private bytes = 0;

  constructor(readonly caps: Caps) {}

  /** A row that is not `whole` may lack its last values. */
  add(row: readonly Cell[], whole = true): void {
    if (this.cut) return;
    const { maxRows, maxBytes } = this.caps;
    this.bytes += sizeOf(row) + 2;
    if (this.rows.length === maxRows) this.cut = 'rows';
    else if (whole && this.bytes <= maxBytes) this.rows.push(row);
    else if (this.rows.length > 0) this.cut = 'bytes';
    else {
      this.cut = 'values';
      this.rows.push(shortened([...row, ...this.fields.slice(row.length).map(() => CUT)], maxBytes));
    }
  }
}

const [BOOL, INT2, INT4] = [16, 21, 23];

/** Every other type stays the server's text: a JSON number would round it, and a Date would shift it. */
export function cellOf(text: string | null, type: number | undefined): Cell {
  if (text === null) return null;
  if (type === BOOL) return text === 't';
  return type === INT2 || type === INT4 ? Number(text) : text;
}
