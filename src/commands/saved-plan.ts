// A saved plan says what was reviewed. `apply` plans again and compares; it never runs the file's SQL.

import { createHash } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { databaseObject } from '../access/scope.js';
import type { Snapshot } from '../catalog/snapshot.js';
import { AgentroleError } from '../errors.js';
import { isBlocked, type Plan, statementsOf } from '../plan/plan.js';
import type { Policy } from '../policy/policy.js';
import { printable } from '../quote.js';
import type { PlanOptions } from './plan.js';

export const FORMAT = 'agentrole-plan';
export const VERSION = 1;

type Flags = Pick<PlanOptions, 'config' | 'role' | 'read' | 'hide' | 'rows' | 'rls' | 'adopt'>;

export interface SavedPlan {
  readonly format: typeof FORMAT;
  readonly version: typeof VERSION;
  readonly database: string;
  readonly flags: Flags;
  readonly fingerprints: Readonly<Record<'database' | 'policy' | 'access', string>>;
  readonly statements: readonly string[];
}

const hash = (value: unknown) =>
  createHash('sha256')
    .update(JSON.stringify(value, (key, part) => (key === 'at' || key === 'file' ? undefined : part)))
    .digest('hex');

/** Beyond its statements, a plan relies on which objects those names meant, and on what it told its reviewer. */
function fingerprints(plan: Plan, { cluster, database }: Snapshot, policy: Policy): SavedPlan['fingerprints'] {
  const read = new Set(plan.roles.flatMap((role) => role.reads.map(({ table }) => table)));
  const tables = [...database.relations.values()].filter(({ label }) => read.has(label));
  return {
    database: hash([plan.target.host, plan.target.port, database.name, databaseObject(cluster, database.name).oid]),
    policy: hash(policy),
    access: hash([
      plan.roles.map(({ name, reads }) => [name, cluster.roles.get(name)?.oid, reads]),
      tables.map(({ oid, owner, columns, view, policies }) => [
        oid,
        owner,
        columns.map(({ number, type }) => [number, type]),
        view,
        policies.map(({ oid }) => oid),
      ]),
      plan.findings.filter((finding) => finding.class === 'route').map(({ id, status }) => [id, status]),
      plan.heldBack,
    ]),
  };
}

export async function savePlan(
  file: string,
  plan: Plan,
  snapshot: Snapshot,
  policy: Policy,
  options: PlanOptions,
): Promise<void> {
  const path = resolve(options.cwd ?? '', file);
  const existing = await readFile(path, 'utf8').catch(() => '');
  if (existing !== '' && !existing.includes(`"format": "${FORMAT}"`)) {
    throw new AgentroleError(`${printable(file)} exists and is not a saved plan. Choose another name.`);
  }
  // An older plan must not stay behind under the name of one that was blocked.
  if (isBlocked(plan)) return existing === '' ? undefined : rm(path);
  const { role, read, hide, rows, rls, adopt } = options;
  const saved: SavedPlan = {
    format: FORMAT,
    version: VERSION,
    database: plan.target.database,
    flags: { config: policy.file, role, read, hide, rows, rls, adopt },
    fingerprints: fingerprints(plan, snapshot, policy),
    statements: statementsOf(plan).map(({ sql }) => sql),
  };
  await writeFile(path, `${JSON.stringify(saved, null, 2)}\n`).catch((error: Error) => {
    throw new AgentroleError(`Cannot save the plan: ${printable(error.message)}`);
  });
}

/** Throws unless this is the plan that was saved. Once part of it has run, the rest need only have been in it. */
export function compareWithSaved(
  saved: SavedPlan,
  plan: Plan,
  snapshot: Snapshot,
  policy: Policy,
  begun: boolean,
): void {
  const now = fingerprints(plan, snapshot, policy);
  const [before, after] = [new Set(saved.statements), new Set(statementsOf(plan).map(({ sql }) => sql))];
  const added = [...after].filter((sql) => !before.has(sql)).map((sql) => `+ ${sql}`);
  const removed = begun ? [] : [...before].filter((sql) => !after.has(sql)).map((sql) => `- ${sql}`);
  const difference = [...added, ...removed];

  let why: string | undefined;
  if (now.database !== saved.fingerprints.database)
    why = `it was made for another database or server ("${saved.database}")`;
  else if (now.policy !== saved.fingerprints.policy) why = 'the policy has changed';
  else if (difference.length > 0 || (!begun && now.access !== saved.fingerprints.access))
    why = 'the database has changed';
  if (!why) return;
  const lines = [
    `The saved plan no longer holds: ${why}. Plan again.`,
    ...difference.slice(0, 10).map((line) => `  ${line.slice(0, 200)}`),
  ];
  throw new AgentroleError(lines.map(printable).join('\n'));
}
