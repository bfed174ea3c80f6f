import { AgentroleError } from '../errors.js';
import { printable } from '../quote.js';
import { didYouMean } from '../suggest.js';

export interface ToolGroups {
  readonly flag: string;
  readonly standard: string;
  /** Groups that reach nothing but what the role can. */
  readonly pinned: readonly string[];
  /** Every other group, and what it opens. */
  readonly unpinned: Readonly<Record<string, string>>;
}

/** Both vendors ignore a name that they do not know, and read an empty list as "everything". */
export function chooseGroups(
  { flag, standard, pinned, unpinned }: ToolGroups,
  asked: readonly string[] | undefined,
  allowUnpinned = false,
): { names: string[]; notes: string[] } {
  const known = [...pinned, ...Object.keys(unpinned)];
  const typed = asked?.length ? asked.flatMap((list) => list.split(',')) : [standard];
  const names = [...new Set(typed.map((name) => name.trim().toLowerCase()).filter(Boolean))];
  if (names.length === 0) throw new AgentroleError(`${flag} is empty. Choose from: ${known.join(', ')}.`);
  const notes: string[] = [];
  for (const name of names) {
    if (!known.includes(name)) {
      const guess = didYouMean(name, known);
      throw new AgentroleError(`${flag}: no group "${printable(name)}".${guess} Choose from: ${known.join(', ')}.`);
    }
    if (pinned.includes(name)) continue;
    const reach = `"${name}" sidesteps the role: it ${unpinned[name]}.`;
    if (!allowUnpinned) throw new AgentroleError(`${flag} ${reach} Leave it out, or add --unpinned to allow that.`);
    notes.push(`Not pinned: ${reach}`);
  }
  return { names, notes };
}

/** Whether a URL's lists of groups name some, and only pinned ones. */
export const arePinned = ({ pinned }: ToolGroups, lists: readonly string[]): boolean =>
  lists.length > 0 && lists.flatMap((list) => list.split(',')).every((name) => pinned.includes(name));

export interface ProjectKey {
  readonly flag: string;
  readonly pattern: RegExp;
  /** What one looks like, and where to find it. */
  readonly help: string;
}

/** A URL for another project than the one we checked would be pinned to a role that we know nothing about. */
export function chooseProject({ flag, pattern, help }: ProjectKey, given?: string, detected?: string): string {
  const id = given?.trim() ?? detected;
  if (id === undefined) throw new AgentroleError(`Cannot tell which project this is. Add ${flag}: ${help}.`);
  // The value is not echoed, since the likeliest wrong one is a connection string.
  if (!pattern.test(id)) throw new AgentroleError(`That project is not valid. ${flag} takes ${help}.`);
  if (detected !== undefined && id !== detected) {
    throw new AgentroleError(
      `${flag} is ${id}, but this database belongs to ${printable(detected)}. Drop the flag, or connect to that project.`,
    );
  }
  return id;
}
