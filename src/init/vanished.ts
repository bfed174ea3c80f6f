import type { PlanInput } from '../plan/context.js';
import { candidates, isUsersOwn } from '../plan/reads/selection.js';
import { matchNames } from '../policy/match.js';
import { isPattern } from '../policy/name-index.js';
import { fold, type Part, spell, splitName } from '../policy/names.js';
import type { HideRule, ReadRule, RolePolicy, Written } from '../policy/policy.js';
import { fingerprint, type Seen } from './record.js';

export interface Vanished {
  readonly read: readonly ReadRule[];
  /** Entries for tables that init once saw. Any other that matches nothing may be a typo, and stays an error. */
  readonly hide: readonly HideRule[];
  /** Fingerprints of those under `read` that had no limits of their own. */
  readonly released: ReadonlySet<string>;
}

const partsOf = ({ text }: Written): Part[] => splitName(text) ?? [];
const tableOf = (name: Written) => spell(partsOf(name).slice(0, 2));

export const isExact = ({ name }: ReadRule | HideRule): boolean => !isPattern(partsOf(name));

/** A role's entries whose tables the database no longer has. */
export function vanishedOf(input: PlanInput, role: RolePolicy, seen: Seen | undefined): Vanished {
  const relations = candidates(input.snapshot);
  const { missing } = matchNames({ ...role, hide: [] }, relations, (each) => isUsersOwn(input, each));
  const positions = new Set(missing.map(({ at }) => at));
  const read = role.read.filter((rule) => isExact(rule) && positions.has(rule.name.at));
  const present = new Set(relations.map(({ schema, name }) => fold(spell([[schema], [name]]))));
  const lapsed = role.hide.filter(({ name }) => !present.has(fold(tableOf(name))));
  const limited = new Set(lapsed.map(({ name }) => fold(tableOf(name))));
  const plain = read.filter(
    ({ name, columns, masks, rows }) =>
      !columns && masks.length === 0 && typeof rows !== 'object' && !limited.has(fold(tableOf(name))),
  );
  return {
    read,
    hide: lapsed.filter(({ name, optional }) => !optional && seen?.present.has(fingerprint(tableOf(name)))),
    released: new Set(plain.map(({ name }) => fingerprint(tableOf(name)))),
  };
}
