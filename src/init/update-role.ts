import { isTable } from '../access/lineage.js';
import type { Relation } from '../catalog/snapshot.js';
import { Acceptances } from '../plan/acceptances.js';
import { contextOf } from '../plan/context.js';
import { candidates, isUsersOwn, selectReads } from '../plan/reads/selection.js';
import { matchNames } from '../policy/match.js';
import { nameOf } from '../policy/name-index.js';
import { fold, policyName } from '../policy/names.js';
import type { Policy, RolePolicy } from '../policy/policy.js';
import { Draft, type Held, ownRelations } from './draft.js';
import { grantNotes, type Job, rowsAllowed } from './job.js';
import { fingerprint, type Seen } from './record.js';
import { resolveSchema, schemaCaution, schemasOf } from './schemas.js';
import { type Entry, Survey } from './survey.js';
import { DEFAULT_TEMPLATE, loadTemplate } from './templates.js';

export interface History {
  /** Absent where the file has no record for the role. */
  readonly seen?: Seen;
  /** Fingerprints of the tables just taken out of `read` that the role had read without limits. */
  readonly released: ReadonlySet<string>;
  /** Names that start the role's comments, in lower case. */
  readonly mentioned: ReadonlySet<string>;
}

export interface RoleUpdate {
  readonly entries: readonly Entry[];
  /** What the sample found in tables that the role reads already. */
  readonly exposed: Held;
  readonly seen: Seen;
  readonly notes: readonly string[];
}

/** Finds one role's new tables. Where it cannot be sure that a table is new and wanted, that one is left commented out. */
export async function updateRole(job: Job, policy: Policy, role: RolePolicy, history: History): Promise<RoleUpdate> {
  const { input } = job;
  const { seen, released, mentioned } = history;
  const relations = ownRelations(input);
  const context = contextOf(input, [role.name]);
  const current = selectReads(context, policy, role, new Acceptances(policy.accept));
  const reads = [...current.reads.values()];
  const printOf = (relation: Relation) => fingerprint(nameOf(relation));
  const present = new Set(relations.map(printOf));
  const lost = [...(seen?.present ?? [])].filter((print) => !present.has(print) && !released.has(print));

  const unlisted = new Set(current.unlisted);
  const fresh = relations.filter(
    (each) =>
      unlisted.has(each.label) &&
      !seen?.present.has(printOf(each)) &&
      !seen?.gone.has(printOf(each)) &&
      !mentioned.has(fold(nameOf(each))) &&
      !mentioned.has(fold(each.name)),
  );
  const named = job.template ?? (seen?.template === undefined ? undefined : await loadTemplate(seen.template));
  const schemas = new Set([
    ...reads.map(({ relation }) => relation.schema),
    ...(job.schemas ?? []).map((name) => resolveSchema(name, schemasOf(relations))),
  ]);
  const doubt = ({ schema }: Relation) => {
    if (!seen || !named) return 'init did not write this role, so it cannot tell what it should read';
    if (lost.length > 0) return 'a table that was left out or limited is gone, and may be one of these, renamed';
    if (schemas.has(schema)) return undefined;
    return `schema ${policyName(schema)} ${schemaCaution(schema) ?? 'is not read so far'}`;
  };
  const unchosen = new Map(fresh.flatMap((each) => [doubt(each) ?? []].flat().map((why) => [each, why] as const)));

  const settled = reads.filter(({ relation }) => isTable(relation));
  const draft = new Draft(input, role, settled);
  const survey = new Survey(draft, named ?? (await loadTemplate(DEFAULT_TEMPLATE)), fresh);
  const rows = await rowsAllowed(job, role.name, survey, unchosen);
  const found = await job.sample([...settled.map(({ relation }) => relation), ...survey.offered]);
  const entries = survey.entries({ unchosen, rows, found });

  const notes = grantNotes(survey, entries);
  const matches = matchNames(role, candidates(context), (each) => isUsersOwn(context, each));
  const exposed = new Map<Relation, Map<string, string>>();
  for (const { relation, columns, masks } of settled) {
    for (const [column, reason] of found.get(relation) ?? []) {
      if (masks.has(column) || !columns.some(({ name }) => name === column)) continue;
      if (matches.read.get(relation)?.columns?.includes(column)) {
        notes.push(
          `${nameOf(relation)} lists ${policyName(column)} under columns, but ${reason}. Remove it or mask it.`,
        );
      } else exposed.set(relation, (exposed.get(relation) ?? new Map()).set(column, reason));
    }
  }

  const views = reads.flatMap(({ relation }) => (relation.form === 'view' ? relation : []));
  const labels = new Set(views.map(({ label }) => label));
  for (const { table, reason } of draft.select({ open: views, rows: true, held: exposed }).skipped) {
    if (labels.has(table)) notes.push(`Check the view ${table}: ${role.name} reads it by name, and it ${reason}.`);
  }
  const gone = new Set([...(seen?.gone ?? []), ...lost].filter((print) => !present.has(print)));
  return { entries, exposed, notes, seen: { template: named?.name, present, gone } };
}
