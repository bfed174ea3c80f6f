import { printable } from '../quote.js';
import { fill } from '../words.js';
import { inert } from './inert.js';
import type { Style } from './style.js';

export type Tone = 'plain' | 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

export interface Entry {
  readonly label: string;
  /** The first goes beside the label, and the rest below it. */
  readonly texts: readonly string[];
  readonly tone?: Tone;
}

const WIDEST_LABEL = 44;
const NARROWEST_TEXT = 32;

const wrap = (text: string, width: number) => (text.length <= width ? [text] : fill(text.split(' '), '', width));

/** Text for a terminal or a log. Whatever is written to it is escaped first and coloured last. */
export class Sheet {
  private readonly lines: string[] = [];

  constructor(private readonly style: Style) {}

  private paint(text: string, tone: Tone): string {
    return tone === 'plain' ? inert(text) : this.style.paint[tone](inert(text));
  }

  /** One blank line, however often it is asked for. */
  gap(): this {
    if (this.lines.at(-1)) this.lines.push('');
    return this;
  }

  heading(text: string, tone: Tone = 'bold'): this {
    return this.gap().text(text, 0, tone);
  }

  text(text: string, indent = 0, tone: Tone = 'plain'): this {
    for (const line of wrap(printable(text), this.style.width - indent)) {
      this.lines.push(' '.repeat(indent) + this.paint(line, tone));
    }
    return this;
  }

  /** Something to copy, which is never wrapped. */
  code(code: string, indent = 0, tone: Tone = 'plain'): this {
    for (const line of code.replaceAll('\t', '  ').split(/\r?\n/)) {
      this.lines.push(line && ' '.repeat(indent) + this.paint(printable(line), tone));
    }
    return this;
  }

  /** Two columns. A label that leaves too little room has its text below it. */
  entries(entries: readonly Entry[], indent = 0): this {
    const room = Math.min(WIDEST_LABEL, this.style.width - indent - 2 - NARROWEST_TEXT);
    const lengths = entries.map(({ label }) => printable(label).length).filter((length) => length <= room);
    const column = lengths.reduce((a, b) => Math.max(a, b), 2) + 2;
    for (const { label, texts, tone = 'plain' } of entries) {
      const name = printable(label);
      const lines = texts.flatMap((text) => wrap(printable(text), this.style.width - indent - column)).map(inert);
      const beside = name.length + 2 <= column ? lines.shift() : undefined;
      const rest = beside ? ' '.repeat(column - name.length) + beside : '';
      this.lines.push(' '.repeat(indent) + this.paint(name, tone) + rest);
      for (const line of lines) this.lines.push(' '.repeat(indent + column) + line);
    }
    return this;
  }

  toString(): string {
    const text = this.lines.join('\n').trimEnd();
    return text && `${text}\n`;
  }
}
