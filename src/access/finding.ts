import { type Grant, type Privilege, PUBLIC } from '../catalog/acl.js';
import type { Relation, Securable } from '../catalog/snapshot.js';
import { unique } from '../collections.js';
import { ident } from '../quote.js';
import { list } from '../words.js';
import { grantsTo, type Principal } from './roles.js';

export type FindingClass = 'route' | 'residual' | 'undecided';

/** What a finding lets the role do: read beyond its policy, change data, get past row security, or learn a secret. */
export type Effect = 'read' | 'write' | 'bypass' | 'secret';

/** An ACL entry that holds a route open. */
export interface Opening {
  readonly object: Securable;
  readonly column?: string;
  readonly grant: Grant;
}

/** What a rule reports. */
export interface Observation {
  readonly rule: string;
  readonly object: string;
  readonly class: FindingClass;
  readonly effects: readonly Effect[];
  /** The route, in words. */
  readonly message: string;
  /** Revoking all of these closes it. */
  readonly openings?: readonly Opening[];
  /** Where no revoke does: SQL that would, or failing that, advice. */
  readonly fix?: readonly string[];
  readonly advice?: string;
}

export const idOf = ({ rule, object }: Pick<Observation, 'rule' | 'object'>): string => `${rule}:${object}`;

/** People retype ids, and `f(integer,text)` is what they mean by `f(integer, text)`. */
export const sameIdKey = (id: string): string => id.trim().replace(/,\s+/g, ',');

export const openingsOn = (who: Principal, object: Securable, privilege: Privilege): Opening[] =>
  grantsTo(who, object.acl, privilege).map((grant) => ({ object, grant }));

export const columnOpenings = (who: Principal, relation: Relation, privilege: Privilege): Opening[] =>
  relation.columns.flatMap(({ name, acl }) =>
    acl.length === 0 ? [] : grantsTo(who, acl, privilege).map((grant) => ({ object: relation, column: name, grant })),
  );

/** "through PUBLIC", "by its own grant", "through app and PUBLIC". */
export function through(role: string, who: Principal, openings: readonly Opening[]): string {
  const grantees = unique(openings.map(({ grant }) => grant.grantee)).filter((grantee) => grantee !== role);
  const names = grantees.map((grantee) => (grantee === PUBLIC ? 'PUBLIC' : ident(grantee)));
  const way = names.length > 0 ? `through ${list(names)}` : openings.length > 0 ? 'by its own grant' : 'through a role';
  return who.name === role ? way : `${way}, after SET ROLE ${ident(who.name)}`;
}
