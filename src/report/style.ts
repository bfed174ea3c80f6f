import { Chalk, type ChalkInstance } from 'chalk';

/** How text is to look. Formatters take it as an argument and never ask the terminal. */
export interface Style {
  readonly width: number;
  readonly paint: ChalkInstance;
}

const WIDEST = 120;

/** With no width, nothing is wrapped, so that a log can be searched for a whole sentence. */
export const createStyle = ({ colour = false, width }: { colour?: boolean; width?: number } = {}): Style => ({
  width: width === undefined ? Number.POSITIVE_INFINITY : Math.min(width, WIDEST),
  paint: new Chalk({ level: colour ? 1 : 0 }),
});
