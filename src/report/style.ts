import { Chalk, type ChalkInstance } from 'chalk';

/** How text is to look. Formatters take it as an argument and never ask the terminal. */
export interface Style {
  readonly width: number;
  readonly paint: ChalkInstance;
}

const WIDEST = 120;

export const createStyle = ({ colour = false, width = WIDEST }: { colour?: boolean; width?: number } = {}): Style => ({
  width: Math.min(width, WIDEST),
  paint: new Chalk({ level: colour ? 1 : 0 }),
});
