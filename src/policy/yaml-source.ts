import { isAlias, isMap, isScalar, isSeq, LineCounter, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import type { Diagnostic, Position } from './policy.js';
import { PolicyError } from './policy-error.js';
import { MAX_DEPTH, parseYaml, starAdvice, TOO_DEEP } from './yaml-syntax.js';

export type Path = readonly PropertyKey[];

/** A YAML file as plain data. Scalars stay text, so a column called `007` or `true` keeps its name. */
export interface Source {
  readonly data: unknown;
  /** Faults that leave the rest of the data worth checking. */
  readonly problems: readonly Diagnostic[];
  /** Where the value at `path`, or its key, was written; failing that, its nearest parent. */
  locate(path: Path, side?: 'key' | 'value'): Position;
}

interface Item {
  readonly data: unknown;
  readonly value: number;
  readonly key?: number;
  readonly children?: ReadonlyMap<PropertyKey, Item>;
  /** Values and levels with aliases expanded. An alias shares its anchor's item, so neither costs anything here. */
  readonly size: number;
  readonly height: number;
}

const MAX_VALUES = 1_000_000;

/** Up to a line's value. Text copied from a web page has no-break spaces here, which YAML would take for letters. */
const LINE_START = /^[ \u00A0-]*(?:[\w.*]+:[ \u00A0]+)?/gm;

/** Keywords match whatever their letter case, so `statement_timeout` is `statementTimeout`. */
export const foldKeyword = (word: string): string => word.toLowerCase().replace(/[-_\s]/g, '');

export function readSource(withMark: string, file: string): Source {
  const text = withMark
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .replace(LINE_START, (start) => start.replaceAll('\u00A0', ' '));
  const lines = new LineCounter();
  const problems: Diagnostic[] = [];
  const anchors = new Map<string, Item>();
  let unreadable = false;

  const position = (offset: number): Position => {
    const { line, col } = lines.linePos(offset);
    return { file, line, column: col };
  };
  const report = (offset: number, message: string) => void problems.push({ message, at: position(offset) });
  const leaf = (data: string | null, value: number): Item => ({ data, value, size: 1, height: 1 });
  const refuse = (offset: number, message: string) => {
    unreadable = true;
    report(offset, message);
    return leaf(null, offset);
  };

  function branch(data: unknown, children: Map<PropertyKey, Item>, value: number): Item {
    let size = 1;
    let height = 1;
    for (const child of children.values()) {
      size += child.size;
      height = Math.max(height, child.height + 1);
    }
    limit(size, value);
    if (height > MAX_DEPTH) throw new PolicyError([{ message: TOO_DEEP, at: position(value) }]);
    return { data, children, value, size, height };
  }

  function limit(size: number, offset: number): void {
    if (size <= MAX_VALUES) return;
    const message = 'with its aliases expanded, the policy is over the limit of 1 million values. Use patterns.';
    throw new PolicyError([{ message, at: position(offset) }]);
  }

  let spliced = 0;
  function splice(item: Item, offset: number) {
    spliced += item.children?.size ?? 0;
    limit(spliced, offset);
    return item.children ?? new Map<PropertyKey, Item>();
  }

  function list(node: YAMLSeq.Parsed, inNames: boolean): Item {
    const items = node.items.flatMap((child) => {
      const item = convert(child as ParsedNode, node.range[0], inNames);
      // YAML has no merge key for lists, and `[*shared, public.extra]` can mean nothing else.
      return isAlias(child) && Array.isArray(item.data) ? [...splice(item, child.range[0]).values()] : [item];
    });
    return branch(
      items.map((item) => item.data),
      new Map(items.entries()),
      node.range[0],
    );
  }

  function map(node: YAMLMap.Parsed, inNames: boolean): Item {
    const children = new Map<PropertyKey, Item>();
    const merged: Item[] = [];
    for (const pair of node.items) {
      const { data: name, value: key } = convert(pair.key, node.range[0], inNames);
      const item = convert(pair.value, key, inNames || /^(read|hide)$/i.test(String(name)));
      const earlier = children.get(name as string)?.key;
      if (typeof name !== 'string') {
        if (!unreadable) refuse(key, 'a key must be a name. Put it in quotes.');
      } else if (name === '<<') {
        merged.push(...(Array.isArray(item.data) ? splice(item, key).values() : [item]));
      } else if (name === '__proto__') {
        report(key, `write this name as '"__proto__"'.`);
      } else if (earlier !== undefined) {
        report(key, `this key is given twice; the first is on line ${position(earlier).line}. Join the two.`);
      } else children.set(name, { ...item, key });
    }
    for (const base of merged) {
      if (!base.children || Array.isArray(base.data)) refuse(base.value, '<< takes a map, as in <<: *shared');
      for (const [name, item] of splice(base, base.value)) if (!children.has(name)) children.set(name, item);
    }
    const data: Record<PropertyKey, unknown> = {};
    for (const [name, item] of children) data[name] = item.data;
    return branch(data, children, node.range[0]);
  }

  function convert(node: ParsedNode | null, parent: number, inNames: boolean): Item {
    if (!node) return leaf(null, parent);
    const offset = node.range[0];
    if (isAlias(node)) {
      const anchored = anchors.get(node.source);
      return anchored ?? refuse(offset, starAdvice(inNames ? `*${node.source.replace(/:$/, '')}` : undefined));
    }
    // A dropped tag would turn `rows: ! deleted` into its opposite.
    if (node.tag && node.tag !== 'tag:yaml.org,2002:str') {
      return refuse(offset, 'YAML reads a leading ! as a tag. Put the value in quotes; in SQL, write NOT.');
    }
    let item = leaf(null, parent);
    if (isMap(node)) item = map(node, inNames);
    else if (isSeq(node)) item = list(node, inNames);
    else if (isScalar(node) && !(node.type === 'PLAIN' && /^(|~|null|Null|NULL)$/.test(node.source))) {
      item = leaf(node.source, offset);
    }
    if (node.anchor) anchors.set(node.anchor, item);
    return item;
  }

  if (text.includes('\0'))
    throw new PolicyError([
      { message: 'the file is not UTF-8 text. Save it as UTF-8.', at: { file, line: 1, column: 1 } },
    ]);
  const document = parseYaml(text, lines, report);
  const root = convert(document?.contents ?? null, 0, false);
  if (!document || unreadable) throw new PolicyError(problems);

  function locate(path: Path, side = 'value'): Position {
    let item = root;
    for (const step of path) {
      const child = item.children?.get(step) ?? findKeyword(item, step);
      if (!child) return position(item.key ?? item.value);
      item = child;
    }
    return position(side === 'key' ? (item.key ?? item.value) : item.value);
  }
  return { data: root.data, problems, locate };
}

function findKeyword(item: Item, keyword: PropertyKey): Item | undefined {
  const wanted = foldKeyword(String(keyword));
  for (const [name, child] of item.children ?? []) if (foldKeyword(String(name)) === wanted) return child;
  return undefined;
}
