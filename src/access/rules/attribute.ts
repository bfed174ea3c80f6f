import { ident } from '../../quote.js';
import type { Effect } from '../finding.js';
import type { Rule } from '../scope.js';

export const ATTRIBUTES = [
  { key: 'superuser', word: 'SUPERUSER', effects: ['read', 'write', 'bypass', 'secret'], lets: 'do anything' },
  { key: 'bypassRls', word: 'BYPASSRLS', effects: ['bypass'], lets: 'ignore every row policy' },
  { key: 'createRole', word: 'CREATEROLE', effects: ['write'], lets: 'create roles and take over those it manages' },
  { key: 'createDb', word: 'CREATEDB', effects: ['write'], lets: 'create databases' },
  { key: 'replication', word: 'REPLICATION', effects: ['read', 'bypass', 'secret'], lets: 'stream all the data' },
] as const satisfies readonly { key: string; word: string; effects: readonly Effect[]; lets: string }[];

export const attribute: Rule = ({ role, cluster, principals, planned, stripped }) =>
  (planned || stripped ? [] : principals).flatMap(({ name }) =>
    ATTRIBUTES.filter(({ key }) => cluster.roles.get(name)?.[key]).map(({ word, effects, lets }) => ({
      rule: 'attribute',
      object: word.toLowerCase(),
      class: 'route',
      effects,
      message: `${name === role ? 'It has' : `It can become ${ident(name)}, which has`} ${word}, so it can ${lets}.`,
      fix: name === role ? [`ALTER ROLE ${ident(role)} NO${word}`] : undefined,
      advice: name === role ? undefined : `Take away its membership of ${ident(name)}.`,
    })),
  );
