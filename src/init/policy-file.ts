import { existsSync, lstatSync } from 'node:fs';
import { readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { AgentroleError } from '../errors.js';
import { POLICY_FILES } from '../policy/defaults.js';
import { printable } from '../quote.js';
import { replaceFile } from '../replace-file.js';

export interface PolicyFile {
  /** As the user would type it. */
  readonly name: string;
  readonly path: string;
  readonly exists: boolean;
}

export function policyFile({ config, cwd = '.' }: { readonly config?: string; readonly cwd?: string }): PolicyFile {
  const at = (name: string) => {
    const path = resolve(cwd, name);
    try {
      return { name, path, exists: lstatSync(path, { throwIfNoEntry: false }) !== undefined };
    } catch (error) {
      throw cannotWrite(name, error);
    }
  };
  const [usual, other] = [at(config ?? POLICY_FILES[0]), at(config ?? POLICY_FILES[1])];
  if (!existsSync(dirname(usual.path))) throw cannotWrite(usual.name, { code: 'ENOTDIR' });
  return other.exists && !usual.exists ? other : usual;
}

const REASONS: Readonly<Record<string, string>> = {
  ENOTDIR: 'its folder does not exist.',
  ENOENT: 'it is gone, or is a link to nothing.',
  EISDIR: 'it is a folder. Give --config a file.',
  EACCES: 'permission denied.',
  EEXIST: 'it appeared while init was running, and has been left as it is.',
};

function cannotWrite(name: string, error: unknown): AgentroleError {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return new AgentroleError(printable(`Cannot write ${name}: ${REASONS[code] ?? message}`));
}

/** With `before`, the file must still hold that. */
export async function writePolicy(file: PolicyFile, text: string, before?: string): Promise<void> {
  try {
    const path = file.exists ? await realpath(file.path) : file.path;
    if (before !== undefined && (await readFile(path, 'utf8')) !== before) {
      throw new Error('it was changed while init was running. Run init again.');
    }
    // Claims the name, since a rename would replace a file that has appeared meanwhile.
    if (!file.exists) await writeFile(path, '', { flag: 'wx' });
    await replaceFile(path, text).catch(async (error: unknown) => {
      if (!file.exists) await rm(path, { force: true });
      throw error;
    });
  } catch (error) {
    throw cannotWrite(file.name, error);
  }
}
