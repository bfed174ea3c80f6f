import * as z from 'zod/mini';
import { isRecord } from '../collections.js';
import { didYouMean } from '../suggest.js';
import { foldKeyword } from './yaml-source.js';

type Schema = z.core.$ZodType;

/** Mends the spelling of a value first. The JSON Schema shows editors the tidy form alone. */
const lenient = <T extends Schema>(mend: (value: unknown) => unknown, schema: T) =>
  z.pipe(z.transform(mend), schema as T & z.core.$ZodType<z.output<T>, unknown>) as z.ZodMiniType<z.output<T>>;

const lenientText = <T extends Schema>(mend: (text: string) => unknown, schema: T) =>
  lenient((value) => (typeof value === 'string' ? (mend(value.trim()) ?? value) : value), schema);

/** A map with fixed keys. An unknown key's issue carries the known ones as its message. */
export function fields<T extends Record<string, Schema>>(shape: T, expected: string) {
  const keys = Object.keys(shape);
  const spellings = new Map(keys.map((key) => [foldKeyword(key), key]));
  const respell = (value: unknown) => {
    if (!isRecord(value)) return value;
    const tidy: Record<string, unknown> = {};
    for (const [typed, item] of Object.entries(value)) {
      const key = spellings.get(foldKeyword(typed)) ?? typed;
      tidy[Object.hasOwn(value, key) || Object.hasOwn(tidy, key) ? typed : key] = item;
    }
    return tidy;
  };
  const error = (issue: { code?: string }) => (issue.code === 'unrecognized_keys' ? keys.join(', ') : expected);
  return lenient(respell, z.strictObject(shape, { error }));
}

export const keyword = <const T extends string>(words: readonly T[], expected: string) =>
  lenientText(
    (text) => words.find((word) => word === foldKeyword(text)),
    z.enum(words, { error: ({ input }) => expected + (typeof input === 'string' ? didYouMean(input, words) : '') }),
  );

const truth = (text: string) => (/^(true|yes|on)$/i.test(text) ? true : /^(false|no|off)$/i.test(text) ? false : null);

export const flag = lenientText(truth, z.boolean('expected true or false.'));

export const yes = lenientText(truth, z.literal(true));

export const whole = (min: number, max: number, expected: string) =>
  lenientText(
    (text) => (/^\+?\d+(\.0+)?$/.test(text) ? Number(text) : undefined),
    z.int(expected).check(z.gte(min, expected), z.lte(max, expected)),
  );

export const text = (expected: string, problem: (text: string) => string | undefined | false = () => undefined) =>
  z.string(expected).check(({ value, issues }) => {
    const message = value.trim() === '' ? expected : problem(value);
    if (message) issues.push({ code: 'custom', message, input: value, continue: true });
  });

export const oneOrMany = <T extends Schema>(item: T, expected: string) =>
  z.union([z.array(z.nullable(item)), item], expected);

export const described = <T extends Schema>(description: string, schema: T): T => {
  z.globalRegistry.add(schema, { description });
  return schema;
};

/** A key that may be left out or left empty. */
export const setting = <T extends Schema>(description: string, schema: T) => described(description, z.nullish(schema));
