// Edits by splicing the text, since printing a parsed document again would lose the user's layout.

import { isCollection, isMap, isPair, isScalar, isSeq, LineCounter, type Node, type Pair, visit } from 'yaml';
import type { Position } from '../policy/policy.js';
import { foldKeyword } from '../policy/yaml-source.js';
import { parseYaml } from '../policy/yaml-syntax.js';
import type { Item, Shape } from './entry-lines.js';
import { indented, lineEnding } from './yaml-text.js';

export interface Splice {
  readonly from: number;
  readonly to: number;
  readonly text: string;
}

type Part = Node | Pair;

const startOf = (part: unknown): number => ((isPair(part) ? part.key : part) as Node).range?.[0] ?? 0;

/** A block's own range runs on over the comments that follow it. */
function endOf(part: Part): number {
  if (isPair(part)) return isEmpty(part.value) ? endOf(part.key as Node) : endOf(part.value as Node);
  return isCollection(part) && !part.flow ? endOf(part.items.at(-1) as Part) : (part.range?.[1] ?? 0);
}

const isEmpty = (node: unknown) => !node || (isScalar(node) && node.range?.[0] === node.range?.[1]);

/** One reading of a policy's text, which must have no byte order mark. */
export class YamlText {
  private readonly eol: string;
  /** As long as the text, with the line ends and spaces that the policy's parser sees. */
  private readonly plain: string;
  private readonly lines = new LineCounter();
  /** Each entry of a map or list by where it starts, the outermost first. */
  private readonly entries = new Map<number, { readonly part: Part; readonly parent: Node }[]>();

  constructor(readonly text: string) {
    this.eol = lineEnding(text);
    this.plain = text.replace(/\r(?!\n)/g, '\n').replaceAll('\u00A0', ' ');
    visit(parseYaml(this.plain, this.lines, () => {}) ?? null, {
      Collection: (_key, parent) => {
        for (const part of parent.items as Part[]) {
          const inner = isMap(part) && part.items.length === 1 ? part.items[0] : part;
          const start = startOf(inner);
          this.entries.set(start, [...(this.entries.get(start) ?? []), { part, parent }]);
        }
      },
    });
  }

  /** Takes out the entry whose name is at this position, with whatever is indented beneath it. */
  removal(at: Position): Splice[] {
    const offset = this.offsetOf(at);
    const [found] = this.entries.get(offset) ?? [];
    if (!found) return [{ from: offset, to: offset + this.scalarAt(offset), text: '' }];
    const { part, parent } = found;
    const [start, end] = [startOf(part), endOf(part)];
    if (isCollection(parent) && parent.flow) {
      const comma = /^:?\s*,[ \t]*|^:/.exec(this.plain.slice(end))?.[0] ?? '';
      const before = comma.includes(',')
        ? ''
        : (/,[ \t]*$/.exec(this.plain.slice(this.lineStart(start), start))?.[0] ?? '');
      return [{ from: start - before.length, to: end + comma.length, text: '' }];
    }
    const from = this.lineStart(start);
    return [{ from, to: this.blockEnd(end, this.indentAt(from) + 1), text: '' }];
  }

  /** Appends to a role's `read` or `hide`. Comments go after a list in brackets. */
  addition(role: Position, key: 'read' | 'hide', itemsFor: (shape: Shape) => readonly Item[]): Splice[] {
    const owner = this.entries.get(this.offsetOf(role))?.at(-1)?.part as Pair;
    const settings = isMap(owner.value) ? owner.value : undefined;
    const pair = settings?.items.find((each) => isScalar(each.key) && foldKeyword(String(each.key.value)) === key);
    const value = pair?.value as Node | undefined;
    const shape = isMap(value) || (key === 'read' && isEmpty(value)) ? 'map' : 'list';
    const items = itemsFor(shape);
    if (items.length === 0) return [];
    const lines = items.flatMap((item) => item.lines);
    const inline = items.flatMap((item) => item.inline ?? []).join(', ');
    const depth = this.indentAt(startOf(pair ?? settings?.items[0] ?? owner)) + (settings ? 0 : 2);

    if (isCollection(value) && !value.flow) {
      const indent = this.indentAt(startOf(value));
      // The dashes of a list may stand level with its key, where a comment belongs to the next key.
      return this.linesAt(this.blockEnd(endOf(value), Math.max(indent, depth + 1)), ['', ...indented(lines, indent)]);
    }
    if (!settings?.flow && isEmpty(value) && (pair || inline)) {
      const end = this.blockEnd(endOf(pair ?? owner), pair ? depth + 1 : depth);
      return this.linesAt(end, [...(pair ? [] : indented([`${key}:`], depth)), ...indented(lines, depth + 2)]);
    }
    const remarks = items.flatMap((item) => (item.inline ? [] : item.lines)).filter(Boolean);
    const after = this.linesAt(this.blockEnd(endOf(pair ?? owner), depth + 1), indented(remarks, depth + 2));
    if (!inline) return after;
    const put = (at: number, text: string): Splice => ({ from: at, to: at, text });
    const append = (list: Node, text: string) => {
      const last = isCollection(list) ? (list.items.at(-1) as Part | undefined) : undefined;
      if (!last) return put(startOf(list) + 1, text);
      const end = endOf(last);
      return this.plain[end] === ':' ? put(end + 1, ` , ${text}`) : put(end, `, ${text}`);
    };
    if (isMap(value) || isSeq(value)) return [append(value, inline), ...after];
    if (value && !isEmpty(value)) return [put(startOf(value), '['), put(endOf(value), `, ${inline}]`), ...after];
    const whole = `${key}: ${shape === 'map' ? `{ ${inline} }` : `[${inline}]`}`;
    return settings && !pair ? [append(settings, whole), ...after] : after;
  }

  /** The splices may overlap where they only delete. */
  with(splices: readonly Splice[]): string {
    let [result, done] = ['', 0];
    for (const { from, to, text } of splices.toSorted((a, b) => a.from - b.from)) {
      result += this.text.slice(done, Math.max(done, from)) + text;
      done = Math.max(done, to);
    }
    return result + this.text.slice(done);
  }

  private linesAt(at: number, lines: readonly string[]): Splice[] {
    if (lines.length === 0) return [];
    const text = (this.plain[at - 1] === '\n' ? '' : this.eol) + lines.map((line) => line + this.eol).join('');
    return [{ from: at, to: at, text }];
  }

  private scalarAt(offset: number): number {
    const owner = [...this.entries.values()]
      .flat()
      .find(({ part }) => isPair(part) && part.value && startOf(part.value) === offset);
    return owner ? endOf(owner.part) - offset : 0;
  }

  private offsetOf = ({ line, column }: Position) => (this.lines.lineStarts[line - 1] ?? 0) + column - 1;

  private lineStart = (offset: number) => (offset === 0 ? 0 : this.plain.lastIndexOf('\n', offset - 1) + 1);

  private indentAt(offset: number): number {
    const spaces = / */y;
    spaces.lastIndex = this.lineStart(offset);
    return spaces.exec(this.plain)?.[0].length ?? 0;
  }

  /** The end of the line that holds `offset`, and of the comments after it that are indented at least this far. */
  private blockEnd(offset: number, indent: number): number {
    const rest = new RegExp(`[^\\n]*\\n?(?:\\s*?(?<=\\n) {${indent},}#[^\\n]*\\n?)*`, 'y');
    rest.lastIndex = offset - 1;
    return offset - 1 + (rest.exec(this.plain)?.[0].length ?? 0);
  }
}
