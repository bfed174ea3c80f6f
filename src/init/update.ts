import { isDeepStrictEqual } from 'node:util';
import { AgentroleError } from '../errors.js';
import { nameOf } from '../policy/name-index.js';
import { fold, policyName } from '../policy/names.js';
import { parsePolicy } from '../policy/parse.js';
import type { Policy, Position, RolePolicy } from '../policy/policy.js';
import { PolicyError } from '../policy/policy-error.js';
import { printable } from '../quote.js';
import { list } from '../words.js';
import { hideItems, readItems, type Shape } from './entry-lines.js';
import { type Job, outcomeOf, type Proposal, planIfAny } from './job.js';
import { fingerprint, readRecord, withRecord } from './record.js';
import { type RoleUpdate, updateRole } from './update-role.js';
import { isExact, vanishedOf } from './vanished.js';
import { type Splice, YamlText } from './yaml-edit.js';

/** The name that starts each commented-out entry among a role's lines. */
function mentionsIn(text: string, { roles }: Policy, name: string): Set<string> {
  const start = roles.find((role) => role.name === name)?.at?.line ?? 0;
  const end = Math.min(...roles.flatMap(({ at }) => (at && at.line > start ? at.line : [])));
  const entry = /^\s*#[\s-]*(?:'((?:[^']|'')+)'|"([^"]+)"(?!\.)|([^\s:,]+))/;
  return new Set(
    text
      .split(/\r\n?|\n/)
      .slice(start, end)
      .flatMap((line) => entry.exec(line)?.slice(1).find(Boolean) ?? [])
      .map((each) => fold(each.replaceAll("''", "'"))),
  );
}

const hiddenBy = ({ entries, exposed }: RoleUpdate) => [
  ...entries,
  ...[...exposed].map(([relation, hide]) => ({ relation, status: 'read' as const, hide })),
];

const withoutPositions = (value: unknown) =>
  JSON.parse(JSON.stringify(value, (key, each) => (key === 'at' ? undefined : each)));

/** Whether the edited text means the old policy plus these names. An anchor can carry an edit to another role. */
function means(edited: Policy, kept: Policy, updates: ReadonlyMap<string, RoleUpdate>): boolean {
  const roles = edited.roles.map((role) => {
    const update = updates.get(role.name);
    if (!update) return role;
    const read = new Set(update.entries.flatMap(({ status, relation }) => (status === 'read' ? nameOf(relation) : [])));
    const hide = new Set(
      hiddenBy(update).flatMap(({ status, relation, hide }) =>
        status === 'hidden'
          ? nameOf(relation)
          : [...hide.keys()].map((column) => policyName(relation.schema, relation.name, column)),
      ),
    );
    const rest = {
      ...role,
      read: role.read.filter(({ name }) => !read.delete(name.text)),
      hide: role.hide.filter(({ name }) => !hide.delete(name.text)),
    };
    return read.size + hide.size === 0 ? rest : undefined;
  });
  return isDeepStrictEqual(withoutPositions({ ...edited, roles }), withoutPositions(kept));
}

export async function updatePolicy(job: Job, original: string): Promise<Proposal> {
  const { input, file } = job;
  const before = original.replace(/^\uFEFF/, '');
  const policy = await parsePolicy(before, file);
  const record = readRecord(before);
  const [only, other] = record.keys();
  const renamed = policy.roles.length === 1 && other === undefined;
  const keyOf = ({ name }: RolePolicy) => (renamed && only) || fingerprint(name);

  // Roles can share entries through an anchor, so all lose what has vanished even where one is chosen.
  const vanished = new Map(policy.roles.map((role) => [role.name, vanishedOf(input, role, record.get(keyOf(role)))]));
  const dropped = new Set([...vanished.values()].flatMap(({ read, hide }) => [...read, ...hide]));
  const rules = policy.roles.flatMap(({ read }) => read);
  if (rules.length > 1 && rules.every((rule) => isExact(rule) && dropped.has(rule))) {
    throw new AgentroleError(
      printable(
        `None of the tables in ${file} is in this database. Check the connection, or start again with --force.`,
      ),
    );
  }
  const kept: Policy = {
    ...policy,
    roles: policy.roles.map((role) => ({
      ...role,
      read: role.read.filter((rule) => !dropped.has(rule)),
      hide: role.hide.filter((rule) => !dropped.has(rule)),
    })),
  };

  const updates = new Map<string, RoleUpdate>();
  for (const role of kept.roles.filter(({ name }) => name === (job.role ?? name))) {
    const seen = record.get(keyOf(role));
    const released = vanished.get(role.name)?.released ?? new Set();
    const update = await updateRole(job, kept, role, {
      seen,
      released,
      mentioned: mentionsIn(before, policy, role.name),
    });
    updates.set(role.name, update);
    record.delete(keyOf(role));
    record.set(fingerprint(role.name), update.seen);
  }

  const positions = [...dropped].flatMap(({ name }) => name.at ?? []);
  const edited = await edit({ text: before, policy }, file, positions, updates).catch((error) => {
    if (!(error instanceof PolicyError)) throw error;
  });
  const roles = [...vanished].flatMap(([name, { read }]) => {
    const removed = read.map((rule) => rule.name.text);
    return updates.has(name) || removed.length > 0 ? outcomeOf(name, updates.get(name)?.entries ?? [], removed) : [];
  });
  if (!edited || !means(edited.policy, kept, updates)) {
    const names = roles.flatMap(({ added, leftOut, removed }) => [
      ...added,
      ...leftOut.map(({ table }) => table),
      ...removed,
    ]);
    throw new AgentroleError(
      printable(
        `${file} was left as it is: its anchors or layout would make this update change more than it should. ` +
          `Give each role its own read and hide lists, or edit it by hand${names.length > 0 ? ` for ${list(names)}` : ''}.`,
      ),
    );
  }
  const text = withRecord(edited.text, record);
  const result = text === edited.text ? edited.policy : await parsePolicy(text, file);
  return {
    text: original.slice(0, original.length - before.length) + text,
    roles,
    plan: planIfAny(input, result),
    notes: [...updates.values()].flatMap(({ notes }) => notes),
  };
}

interface Version {
  readonly text: string;
  readonly policy: Policy;
}

/** Each step that has work to do reads the text afresh, since the one before has moved things. */
async function edit(
  start: Version,
  file: string,
  removed: readonly Position[],
  updates: ReadonlyMap<string, RoleUpdate>,
) {
  let version = start;
  async function step(splices: (yaml: YamlText) => Splice[]) {
    const yaml = new YamlText(version.text);
    const text = yaml.with(splices(yaml));
    version = { text, policy: await parsePolicy(text, file) };
  }
  if (removed.length > 0) await step((yaml) => removed.flatMap((at) => yaml.removal(at)));
  for (const key of ['read', 'hide'] as const) {
    const additions = version.policy.roles.flatMap(({ name, at }) => {
      const update = updates.get(name);
      if (!update || !at) return [];
      const items = (shape: Shape) => (key === 'read' ? readItems(update.entries, shape) : hideItems(hiddenBy(update)));
      return items('list').length > 0 ? { at, items } : [];
    });
    if (additions.length > 0) await step((yaml) => additions.flatMap(({ at, items }) => yaml.addition(at, key, items)));
  }
  return version;
}
