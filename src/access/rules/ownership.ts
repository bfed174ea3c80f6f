import { groupBy } from '../../collections.js';
import { ident } from '../../quote.js';
import type { Rule } from '../scope.js';

export const ownership: Rule = ({ role, cluster, database, principals }) => {
  const owned = database.owned.filter(
    (entry) => entry.role === role || principals.some((who) => who.grantees.has(entry.role)),
  );
  return [...groupBy(owned, (entry) => entry.role)].map(([owner, entries]) => ({
    rule: 'ownership',
    object: ident(owner),
    class: 'route',
    effects: ['write'],
    message:
      `It ${owner === role ? 'owns objects' : `acts as ${ident(owner)}, which owns objects`} and can alter or drop ` +
      `them, such as ${entries.map((entry) => entry.object).join(', ')}.`,
    fix: owner === role && role !== cluster.user ? [`REASSIGN OWNED BY ${ident(role)} TO ${ident(cluster.user)}`] : [],
    advice: owner === role ? 'Look at what it owns first: it may have written that itself.' : undefined,
  }));
};
