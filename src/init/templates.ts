import { AgentroleError } from '../errors.js';
import { listPackageFolder, readPackageFile } from '../package-files.js';
import { parsePolicy } from '../policy/parse.js';
import type { RolePolicy } from '../policy/policy.js';
import { printable } from '../quote.js';
import { didYouMean } from '../suggest.js';

/** A policy in templates/. `init` takes its `withhold`, `limits` and `hide`, and writes `read` from the database. */
export interface Template {
  readonly name: string;
  /** The file's first line. */
  readonly description: string;
  readonly role: RolePolicy;
  /** The file says `# init: no-text`. */
  readonly noText: boolean;
}

export const DEFAULT_TEMPLATE = 'developer';

export const templateNames = (): string[] =>
  listPackageFolder('templates').flatMap((file) => /^(.+)\.yaml$/.exec(file)?.[1] ?? []);

export async function loadTemplate(typed: string): Promise<Template> {
  const names = templateNames();
  const name = typed.trim().toLowerCase();
  if (!names.includes(name)) {
    const hint = didYouMean(name, names) || ` Choose from ${names.join(', ')}.`;
    throw new AgentroleError(`There is no template "${printable(typed)}".${hint}`);
  }
  const file = `templates/${name}.yaml`;
  const text = readPackageFile(file);
  const [role] = (await parsePolicy(text, file)).roles as [RolePolicy];
  return { name, description: /^# (.*)/.exec(text)?.[1] ?? '', role, noText: /^# init: no-text$/m.test(text) };
}
