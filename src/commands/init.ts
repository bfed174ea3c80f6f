import { readFile } from 'node:fs/promises';
import type { Relation } from '../catalog/snapshot.js';
import { takeSnapshot } from '../catalog/take-snapshot.js';
import { unique } from '../collections.js';
import { AgentroleError } from '../errors.js';
import { createPolicy } from '../init/create.js';
import { ownRelations } from '../init/draft.js';
import type { InitRole, Interview } from '../init/interview.js';
import type { Job } from '../init/job.js';
import { policyFile, writePolicy } from '../init/policy-file.js';
import { type Sample, sampleTables } from '../init/sample.js';
import { loadTemplate } from '../init/templates.js';
import { updatePolicy } from '../init/update.js';
import { contextOf } from '../plan/context.js';
import type { Plan } from '../plan/plan.js';
import { loadPolicy } from '../policy/load.js';
import { policyName, roleNameProblem } from '../policy/names.js';
import { ident, printable } from '../quote.js';
import { type DatabaseOptions, visiting } from './options.js';

export interface InitOptions extends DatabaseOptions {
  /** The file to write. By default, agentrole.yaml. */
  readonly config?: string;
  readonly cwd?: string;
  /** The role's name; with `update`, the only role to add tables to. */
  readonly role?: string;
  readonly template?: string;
  readonly schemas?: readonly string[];
  /** `all` reads every user's rows of the tables that have row security. */
  readonly rows?: string;
  readonly sample?: boolean;
  readonly update?: boolean;
  /** Replace the file if there is one. */
  readonly force?: boolean;
  readonly interview?: Interview;
}

export interface InitResult {
  readonly file: string;
  readonly outcome: 'written' | 'updated' | 'unchanged' | 'declined';
  readonly roles: readonly InitRole[];
  /** What `apply` would do with the file, and what would block it. Absent where no role reads anything. */
  readonly plan?: Plan;
  readonly sample?: Omit<Sample, 'found'> & {
    readonly found: readonly { readonly column: string; readonly reason: string }[];
  };
  readonly notes: readonly string[];
}

const refuse = (message: string) => new AgentroleError(printable(message));

/** Whatever can be refused without the database. */
async function prepare(options: InitOptions) {
  const { config, cwd, role, rows, update, force, interview } = options;
  if (rows !== undefined && rows.toLowerCase() !== 'all') {
    throw refuse('--rows takes only "all". A condition goes in the policy file.');
  }
  if (update && force) throw refuse('--update keeps the file and --force replaces it. Choose one.');
  const problem = role === undefined ? undefined : roleNameProblem(role);
  if (problem) throw refuse(`--role: ${problem}`);
  const template = options.template === undefined ? undefined : await loadTemplate(options.template);
  const file = policyFile(options);
  if (update) {
    if (!file.exists) throw refuse(`There is no ${file.name} to update. Run init without --update to write one.`);
    await loadPolicy({ config, cwd, role });
    return { file, template, before: await readFile(file.path, 'utf8') };
  }
  if (file.exists && !force && !(await interview?.overwrite(file.name))) {
    throw refuse(
      `${file.name} exists and was left as it is. Add new tables with --update, or replace it with --force.`,
    );
  }
  return { file, template };
}

/** Looks at the database and writes a policy for it, or brings one up to date. It changes nothing in the database. */
export async function init(options: InitOptions = {}): Promise<InitResult> {
  const { interview, signal } = options;
  const { file, template, before } = await prepare(options);
  return visiting(options, undefined, async (visit) => {
    const { site } = visit;
    const input = visit.input(await takeSnapshot(site, options.role === undefined ? [] : [options.role], { signal }));
    const relations = ownRelations(input);
    if (relations.length === 0) {
      const database = ident(input.target.database);
      throw refuse(`Database ${database} has no tables of yours. Check the connection, or run your migrations first.`);
    }

    const samples: Sample[] = [];
    const done = new Set<Relation>();
    const job: Job = {
      input,
      file: file.name,
      role: options.role,
      template,
      schemas: options.schemas?.length ? options.schemas : undefined,
      rows: options.rows !== undefined,
      interview,
      async sample(tables) {
        if (!options.sample) return new Map();
        // The server may have hung up while the questions were being answered.
        if (interview) await site.reconnect();
        const rest = tables.filter((table) => !done.has(table));
        for (const table of rest) done.add(table);
        samples.push(await sampleTables(site.session, contextOf(input, []), rest, { signal }));
        return new Map(samples.flatMap(({ found }) => [...found]));
      },
    };
    const { text, notes, ...proposal } = await (before === undefined ? createPolicy(job) : updatePolicy(job, before));
    const sample = options.sample ? summed(samples) : undefined;
    const result = { file: file.name, ...proposal, sample, notes: unique(notes) };

    if (text === before) return { ...result, outcome: 'unchanged' };
    if (before !== undefined && (await interview?.update(file.name, proposal.roles)) === false) {
      return { ...result, outcome: 'declined' };
    }
    signal?.throwIfAborted();
    await writePolicy(file, text, before);
    return { ...result, outcome: before === undefined ? 'written' : 'updated' };
  });
}

const summed = (samples: readonly Sample[]): InitResult['sample'] => ({
  tested: samples.reduce((sum, { tested }) => sum + tested, 0),
  untested: samples.flatMap(({ untested }) => untested),
  found: samples
    .flatMap(({ found }) => [...found])
    .flatMap(([{ schema, name }, columns]) =>
      [...columns].map(([column, reason]) => ({ column: policyName(schema, name, column), reason })),
    ),
});
