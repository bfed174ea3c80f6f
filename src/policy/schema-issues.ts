import type * as z from 'zod/mini';
import { didYouMean } from '../suggest.js';
import type { Diagnostic } from './policy.js';
import { PASSWORD } from './schema.js';
import { foldKeyword, type Path, type Source } from './yaml-source.js';

type Issue = z.core.$ZodIssue;

const atRoot = (code: string) => (issue: Issue) => issue.code === code && issue.path.length === 0;

/** Each of the validator's issues, where it was written. */
export function explain(issues: readonly Issue[], source: Source, base: Path = []): Diagnostic[] {
  return issues.flatMap((issue): Diagnostic[] => {
    const path = [...base, ...issue.path];
    const label = (to: Path) =>
      to
        .filter((step) => typeof step === 'string')
        .slice(-1)
        .map((key) => `${key}: `)
        .join('');
    // Whatever stands under this key may be the password, so none of it is repeated.
    if (path[0] === 'roles' && path[2] === 'password') {
      return [{ message: `password: ${PASSWORD}`, at: source.locate(path.slice(0, 3), 'key') }];
    }
    if (issue.code === 'unrecognized_keys') {
      return issue.keys.map((key) => ({
        message: label(path) + unknownKey(key, issue.message.split(', ')),
        at: source.locate([...path, key], 'key'),
      }));
    }
    if (issue.code === 'invalid_key') {
      return issue.issues.map(({ message }) => ({
        message: label(path.slice(0, -1)) + message,
        at: source.locate(path, 'key'),
      }));
    }
    if (issue.code === 'invalid_union') {
      // The form that the user meant is the one whose outer type fits.
      const fitting = issue.errors.filter((form) => !form.some(atRoot('invalid_type')));
      const meant = fitting.find((form) => !form.some(atRoot('invalid_value'))) ?? fitting[0];
      if (meant) return explain(meant, source, path);
    }
    return [{ message: label(path) + issue.message, at: source.locate(path) }];
  });
}

function unknownKey(typed: string, known: readonly string[]): string {
  const same = known.find((key) => foldKeyword(key) === foldKeyword(typed));
  if (same) return `"${same}" is given twice, once as "${typed}". Join the two.`;
  // Without its space, `password:hunter2` is one key.
  const [key, rest] = typed.split(/[:=\s]/);
  if (rest !== undefined)
    return `unknown key starting "${key}". End a key with a colon and a space, and quote a value that holds a comma.`;
  return `unknown key "${key}".${didYouMean(typed, known) || ` The keys here are ${known.join(', ')}.`}`;
}
