import type { Database, Relation } from '../../catalog/snapshot.js';
import { unique } from '../../collections.js';
import { classify } from '../../policy/sensitive.js';
import { ident } from '../../quote.js';
import { list } from '../../words.js';
import { openingsOn } from '../finding.js';
import { sourcesOf } from '../lineage.js';
import { isOwnView } from '../own-objects.js';
import type { Reach } from '../reach.js';
import { anyRowPasses } from '../roles.js';
import type { Rule } from '../scope.js';

const SECRET_CATALOG_COLUMNS = ['rolpassword', 'passwd', 'umoptions', 'subconninfo'];

function secretColumns(relation: Relation, columns: Relation['columns']): string[] {
  const { secrets } = classify(relation);
  const isSecret = (name: string) => (relation.builtin ? SECRET_CATALOG_COLUMNS.includes(name) : secrets.has(name));
  return columns.filter(({ name }) => isSecret(name)).map(({ name }) => `${relation.label}.${ident(name)}`);
}

/** The credential columns that reading this relation shows, or that the view draws on under another name. */
export function secretsReached(database: Database, reach: Reach, relation: Relation): string[] {
  const columns = reach.readable(relation);
  if (columns.length === 0 || isOwnView(relation, database) || !anyRowPasses(reach.who, relation, 'SELECT')) return [];
  const own = secretColumns(relation, columns);
  if (own.length > 0 || !relation.view) return own;
  return unique(sourcesOf(relation, database).uses.flatMap((use) => secretColumns(use.relation, use.columns)));
}

// For a role with no policy. Under a policy, a secret is either listed on purpose or a `table-read`.
export const secretRead: Rule = ({ allowed, database, reaches }) =>
  (allowed ? [] : reaches).flatMap((reach) =>
    [...reach.relations.keys()].flatMap((relation) => {
      const secrets = secretsReached(database, reach, relation);
      if (secrets.length === 0) return [];
      return {
        rule: 'secret-read',
        object: relation.label,
        class: 'route',
        effects: ['secret'],
        message: `It can read ${list(secrets)}${relation.view ? ` through ${relation.form} ${relation.label}` : ''}.`,
        openings: openingsOn(reach.who, relation, 'SELECT'),
      };
    }),
  );
