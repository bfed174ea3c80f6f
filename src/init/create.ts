import { isTable } from '../access/lineage.js';
import type { Relation } from '../catalog/snapshot.js';
import { groupBy } from '../collections.js';
import { AgentroleError } from '../errors.js';
import { contextOf } from '../plan/context.js';
import type { Plan } from '../plan/plan.js';
import { refusal } from '../plan/role/role.js';
import { DEFAULT_ROLE } from '../policy/defaults.js';
import { nameOf } from '../policy/name-index.js';
import { policyName, roleNameProblem } from '../policy/names.js';
import { parsePolicy } from '../policy/parse.js';
import type { RolePolicy } from '../policy/policy.js';
import { personalColumns } from '../policy/sensitive.js';
import { ident, printable } from '../quote.js';
import { Draft, ownRelations } from './draft.js';
import { grantNotes, type Job, outcomeOf, type Proposal, planIfAny, rowsAllowed } from './job.js';
import { renderPolicy } from './render.js';
import { resolveSchema, schemaCaution, schemasOf } from './schemas.js';
import { type Entry, Survey } from './survey.js';
import { DEFAULT_TEMPLATE, loadTemplate, type Template, templateNames } from './templates.js';

async function chooseRole({ input, role, interview }: Job): Promise<{ name: string; notes: string[] }> {
  const context = contextOf(input, []);
  const problem = (name: string) => roleNameProblem(name) ?? refusal(context, name, true);
  const name = role ?? (await interview?.role(DEFAULT_ROLE.name, problem)) ?? DEFAULT_ROLE.name;
  const fault = problem(name);
  if (fault) throw new AgentroleError(printable(`--role: ${fault}`));
  const exists = `Role ${ident(name)} exists already. Applying this policy replaces what it reads in this database.`;
  return { name, notes: context.cluster.roles.has(name) ? [refusal(context, name, false) ?? exists] : [] };
}

async function chooseTemplate({ template, interview }: Job): Promise<Template> {
  if (template) return template;
  const chosen = await interview?.template(await Promise.all(templateNames().map(loadTemplate)), DEFAULT_TEMPLATE);
  return loadTemplate(chosen ?? DEFAULT_TEMPLATE);
}

/** The relations in the schemas that are not chosen, each with the reason. */
async function chooseSchemas({ schemas, interview }: Job, relations: readonly Relation[]) {
  const all = schemasOf(relations);
  const tables = groupBy(relations, (each) => each.schema);
  const offers = all.map((name) => ({ name, tables: tables.get(name)?.length ?? 0, caution: schemaCaution(name) }));
  const safe = offers.flatMap(({ name, caution }) => (caution ? [] : name));
  const asked = interview && (all.length > 1 || safe.length === 0);
  const chosen = new Set(
    schemas?.map((name) => resolveSchema(name, all)) ?? (asked ? await interview.schemas(offers) : safe),
  );
  return new Map<Relation, string>(
    offers.flatMap(({ name, caution = 'was not chosen' }) =>
      (chosen.has(name) ? [] : (tables.get(name) ?? [])).map(
        (each) => [each, `schema ${ident(name)} ${caution}`] as const,
      ),
    ),
  );
}

/** The file's exact names must come to what the pattern did. */
function confirmSame(entries: readonly Entry[], plan: Plan | undefined): void {
  const granted = new Map(plan?.roles[0]?.reads.map(({ table, columns }) => [table, columns]));
  for (const { relation, status, withheld } of entries) {
    const columns = granted.get(relation.label);
    if ((status === 'read') !== (columns !== undefined) || withheld.some(({ column }) => columns?.includes(column))) {
      throw new Error(`The policy that init wrote does not mean what it should for ${relation.label}.`);
    }
  }
}

export async function createPolicy(job: Job): Promise<Proposal> {
  const { input, interview } = job;
  const relations = ownRelations(input);
  const { name, notes } = await chooseRole(job);
  const template = await chooseTemplate(job);
  let role: RolePolicy = { ...template.role, name, at: undefined, hide: [] };
  let survey = new Survey(new Draft(input, role), template, relations);

  const unchosen = await chooseSchemas(job, relations);
  const offered = survey.offered.filter((each) => !unchosen.has(each));
  if (interview && offered.length > 0) {
    const noteOn = (each: Relation) =>
      survey.needRows.has(each) ? 'row security' : isTable(each) ? undefined : 'view';
    const picked = new Set(await interview.tables(offered.map((each) => ({ name: nameOf(each), note: noteOn(each) }))));
    for (const each of offered) if (!picked.has(nameOf(each))) unchosen.set(each, 'not chosen');
  }
  const rows = await rowsAllowed(job, name, survey, unchosen);

  if (interview && !role.withhold.includes('personal')) {
    const personal = offered
      .filter((each) => !unchosen.has(each) && (rows || !survey.needRows.has(each)))
      .flatMap((each) => [...personalColumns(each).keys()].map((column) => policyName(each.name, column)));
    if (personal.length > 0 && (await interview.personal(personal))) {
      role = { ...role, withhold: [...role.withhold, 'personal'] };
      survey = new Survey(new Draft(input, role), template, relations);
    }
  }

  // Tables that wait only for `rows` are sampled too, since they are the likeliest to be uncommented.
  const found = await job.sample(survey.offered.filter((each) => !unchosen.has(each)));
  const entries = survey.entries({ unchosen, rows, found });
  const planOf = async (text: string) => planIfAny(input, await parsePolicy(text, job.file));
  let text = renderPolicy(role, template, entries);
  let plan = await planOf(text);
  const open = plan?.findings.filter(({ status }) => status === 'open') ?? [];
  if (open.length > 0) {
    text = renderPolicy(role, template, entries, open);
    plan = await planOf(text);
  }
  confirmSame(entries, plan);
  return { text, plan, roles: [outcomeOf(name, entries)], notes: [...notes, ...grantNotes(survey, entries)] };
}
