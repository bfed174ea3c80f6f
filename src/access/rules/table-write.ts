import type { Privilege } from '../../catalog/acl.js';
import type { Relation, RelationForm } from '../../catalog/snapshot.js';
import { list } from '../../words.js';
import { isOutbound } from '../extensions.js';
import { columnOpenings, openingsOn, through } from '../finding.js';
import { isOwnView } from '../own-objects.js';
import type { Reach } from '../reach.js';
import { anyRowPasses, holds, holdsAny, mayHoldMoreThanSelect } from '../roles.js';
import type { Rule, Scope } from '../scope.js';

const ON_TABLES: readonly Privilege[] = ['INSERT', 'UPDATE', 'DELETE', 'TRUNCATE', 'TRIGGER', 'REFERENCES', 'MAINTAIN'];

const USABLE: Record<RelationForm, readonly Privilege[]> = {
  table: ON_TABLES,
  'partitioned table': ON_TABLES,
  'foreign table': ['INSERT', 'UPDATE', 'DELETE', 'TRUNCATE', 'TRIGGER'],
  view: ['INSERT', 'UPDATE', 'DELETE', 'TRIGGER'],
  'materialized view': ['MAINTAIN'],
  sequence: [],
};

/** The privileges by which the principal can change a relation that it gets to. */
export function writePrivileges(scope: Scope, reach: Reach, relation: Relation): Privilege[] {
  const { who } = reach;
  if (!mayHoldMoreThanSelect(who, relation)) return [];
  if (!reach.canUse(relation.schema) && !reach.statementTargets.has(relation)) return [];
  if (relation.builtin || (isOwnView(relation, scope.database) && !relation.view?.extended)) return [];
  return USABLE[relation.form].filter((privilege) => {
    const onColumns = privilege === 'INSERT' || privilege === 'UPDATE' || privilege === 'REFERENCES';
    if (!(onColumns ? holdsAny : holds)(who, relation, privilege)) return false;
    // For a role under a policy, row security is the second lock and not a reason to leave the first one open.
    if (scope.allowed || (privilege !== 'INSERT' && privilege !== 'UPDATE' && privilege !== 'DELETE')) return true;
    return anyRowPasses(who, relation, privilege);
  });
}

export const tableWrite: Rule = (scope) =>
  scope.reaches.flatMap((reach) =>
    [...reach.relations.keys()].flatMap((relation) => {
      const privileges = isOutbound(relation) ? [] : writePrivileges(scope, reach, relation);
      if (privileges.length === 0) return [];
      const { who } = reach;
      const openings = privileges.flatMap((privilege) => [
        ...openingsOn(who, relation, privilege),
        ...columnOpenings(who, relation, privilege),
      ]);
      return {
        rule: 'table-write',
        object: relation.label,
        class: 'route',
        effects: ['write'],
        message: `It holds ${list(privileges, 7)} on ${relation.form} ${relation.label} ${through(scope.role, who, openings)}.`,
        openings,
      };
    }),
  );
