// The names and comments by which we know the policies, views and schemas that we made.

import { createHash } from 'node:crypto';
import { LEDGER } from '../catalog/ledger-names.js';
import { MARKER_PREFIX } from '../catalog/marker.js';
import type { Database, Relation, RowPolicy, Schema } from '../catalog/snapshot.js';
import { memoize } from '../collections.js';

export const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 24);

const MAX_NAME_BYTES = 63;

/** Postgres would cut a long name short, and two could then collide. */
export function fitName(stem: string, suffix = ''): string {
  if (Buffer.byteLength(stem + suffix) <= MAX_NAME_BYTES) return stem + suffix;
  const tail = `_${digest(stem).slice(0, 8)}${suffix}`;
  const characters = [...stem];
  while (Buffer.byteLength(characters.join('') + tail) > MAX_NAME_BYTES) characters.pop();
  return characters.join('') + tail;
}

const POLICY_JOBS = ['read', 'rows', 'no_insert', 'no_update', 'no_delete'] as const;

export type PolicyJob = (typeof POLICY_JOBS)[number];

export const policyNames = memoize((role: string) => {
  // Postgres simplifies a table's policies from the last name to the first, and stops at our `true`. One that it meets
  // earlier has its functions inlined, which fails where the role may not use their schemas; hence the tilde.
  // A colon cannot be mistaken for the end of a role's name plus the start of a job's.
  const entries = POLICY_JOBS.map((job) => [job, fitName(`~agentrole:${role}`, `:${job}`)]);
  return Object.fromEntries(entries) as Record<PolicyJob, string>;
});

export const isPolicyOf = (role: string, policy: RowPolicy): boolean =>
  Object.values(policyNames(role)).includes(policy.name);

/** Ours for some role, which need not be one of this policy file's. */
export const isOwnPolicy = (policy: RowPolicy): boolean => policy.roles.some((role) => isPolicyOf(role, policy));

export const conditionOf = (role: string, table: Relation): RowPolicy | undefined =>
  table.policies.find((policy) => policy.name === policyNames(role).rows);

/** The start of a comment; the server adds the hash of the tree that it stored. */
export const sealPrefix = (source: string): string => `${MARKER_PREFIX}1 ${digest(source)} `;

/** Whether the stored tree is still the one that we created, and from this source if one is given. */
export function isSealed(comment: string | null, hash: string | null, source?: string): boolean {
  if (comment === null || hash === null) return false;
  return source === undefined ? comment.endsWith(` ${hash}`) : comment === sealPrefix(source) + hash;
}

export const VIEW_SCHEMA_COMMENT = `${MARKER_PREFIX}1 views`;
export const LEDGER_COMMENT_PREFIX = `${MARKER_PREFIX}ledger `;

export function viewSchemaOf(role: string, database: Database): Schema | undefined {
  const schema = database.schemas.get(role);
  return schema?.comment === VIEW_SCHEMA_COMMENT ? schema : undefined;
}

export const isOwnView = (relation: Relation, database: Database): boolean =>
  relation.form === 'view' &&
  relation.comment?.startsWith(MARKER_PREFIX) === true &&
  viewSchemaOf(relation.schema, database) !== undefined;

/** The relation that a view of ours serves. It is named after it, unless that has been renamed since. */
export function servedBy(view: Relation, database: Database): Relation | undefined {
  const bases = (view.view?.reads ?? []).flatMap(({ relation }) => database.relations.get(relation) ?? []);
  return (
    bases.find((base) => view.name === base.name) ?? bases.find((base) => view.name.endsWith(base.name)) ?? bases[0]
  );
}

export const isLedger = (relation: Relation): boolean =>
  relation.label === LEDGER.label && relation.form === 'table' && !!relation.comment?.startsWith(LEDGER_COMMENT_PREFIX);
