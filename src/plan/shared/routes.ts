import { analyse } from '../../access/analyse.js';
import { idOf, type Observation, type Opening, sameIdKey } from '../../access/finding.js';
import { routinesBehind } from '../../access/lineage.js';
import { conditionOf } from '../../access/own-objects.js';
import { holds } from '../../access/roles.js';
import { grantedColumns, recordedSubject, type Subject } from '../../access/scope.js';
import { PUBLIC } from '../../catalog/acl.js';
import { managementOf } from '../../catalog/marker.js';
import type { Oid, Securable, Snapshot } from '../../catalog/snapshot.js';
import { groupBy } from '../../collections.js';
import { ident } from '../../quote.js';
import type { Acceptances } from '../acceptances.js';
import type { Context } from '../context.js';
import { findingOf } from '../finding-of.js';
import type { Finding, Statement } from '../plan.js';
import { record } from './ledger-steps.js';
import { close, openingKey } from './public-grants.js';
import { closedGrants, isInPlace, reopen, withGrantsBack } from './reopen.js';

export interface Guarded {
  readonly subject: Subject;
  readonly harden: boolean;
  /** Routines that its views and conditions call. Closing one would break them. */
  readonly relies: ReadonlySet<Oid>;
}

export interface SharedChanges {
  readonly object: Securable;
  readonly statements: readonly Statement[];
}

export interface Routes {
  readonly findings: Finding[];
  readonly closing: SharedChanges[];
  readonly reopening: SharedChanges[];
  readonly notes: string[];
}

const mustClose = (observation: Observation, harden: boolean) =>
  observation.class === 'route' || (harden && observation.class === 'residual');

/** A database that could not be read is not reopened either. */
const keepsClosed = (observation: Observation, harden: boolean) =>
  mustClose(observation, harden) || observation.class === 'undecided';

/** What the managed roles outside this plan need to stay closed. */
function neededByOthers(context: Context, before: Snapshot, roles: Iterable<string>): Opening[] {
  const { cluster, database, graph, self } = context;
  return [...roles].flatMap((role) => {
    const managed = context.subjects.has(role) ? undefined : managementOf(cluster.roles.get(role), database.name);
    if (!managed && !holds(graph.principal(role), self, 'CONNECT')) return [];
    const subject = managed ? recordedSubject(cluster, database, role) : { role, allowed: new Map(), stripped: true };
    const accepted = new Set(managed?.accept.map(sameIdKey));
    return analyse(before, subject)
      .observations.filter((each) => keepsClosed(each, managed?.harden ?? false))
      .filter((each) => !accepted.has(sameIdKey(idOf(each))))
      .flatMap((each) => each.openings ?? []);
  });
}

/** The other managed roles, by each routine that their views and conditions call. */
function reliedOnByOthers({ database, otherManaged }: Context): Map<Oid, string> {
  const routinesOf = routinesBehind(database);
  return new Map(
    [...otherManaged].flatMap((role) =>
      [...grantedColumns(role, database).keys()].flatMap((oid) => {
        const relation = database.relations.get(oid);
        const calls = relation
          ? [...routinesOf(relation).map((each) => each.oid), ...(conditionOf(role, relation)?.calls ?? [])]
          : [];
        return calls.map((routine) => [routine, role] as const);
      }),
    ),
  );
}

/**
 * Finds each role's routes as if nothing had been closed yet. That one analysis tells both what to close and which
 * earlier closures can be undone. `staying` are roles of this plan that live on in another database.
 */
export function planRoutes(
  context: Context,
  roles: readonly Guarded[],
  acceptances: Acceptances,
  staying: readonly string[] = [],
): Routes {
  const closed = closedGrants(context);
  const before = withGrantsBack(context.snapshot, closed);
  const alreadyClosed = new Set(closed.filter((each) => !isInPlace(each)).map(openingKey));
  const needed = closed.length === 0 ? [] : neededByOthers(context, before, [...context.otherManaged, ...staying]);
  const othersNeed = new Set(needed.map(openingKey));
  const othersRely = reliedOnByOthers(context);
  const toClose = new Map<string, Opening>();
  const findings: Finding[] = [];

  for (const { subject, harden, relies } of roles) {
    for (const observed of analyse(before, subject).observations) {
      const acceptance = acceptances.find(idOf(observed));
      const all = observed.openings ?? [];
      const openings = all.filter((opening) => !alreadyClosed.has(openingKey(opening)));
      const staysClosed = !acceptance && keepsClosed(observed, harden);
      if (staysClosed) needed.push(...all);
      if (staysClosed && all.length > 0 && openings.length === 0) continue;

      const finding = findingOf(context, subject.role, { ...observed, openings }, acceptance, harden);
      const routines = all.flatMap(({ object }) => (object.kind === 'routine' ? object.oid : []));
      const relied = routines.some((oid) => relies.has(oid));
      const other = routines.map((oid) => othersRely.get(oid)).find(Boolean);
      const closable = openings.length > 0 && !finding.fixBy && openings.every(({ grant }) => grant.grantee === PUBLIC);
      const stuck = (advice: string) => findings.push({ ...finding, status: 'open', fix: [], advice });
      if (acceptance && relied && openings.length === 0 && all.some((each) => othersNeed.has(openingKey(each)))) {
        stuck(
          'The policy needs it, but it is closed for the sake of another managed role. Accept it for that role first.',
        );
      } else if (acceptance || !mustClose(observed, harden) || !closable) findings.push(finding);
      else if (relied) stuck('A view or condition in the policy needs it, so it cannot be closed.');
      else if (other) stuck(`A view or condition of ${ident(other)}'s needs it, so it cannot be closed.`);
      else {
        findings.push({ ...finding, status: 'closing' });
        for (const opening of openings) toClose.set(openingKey(opening), opening);
      }
    }
  }

  const closing = [...groupBy(toClose.values(), ({ object }) => `${object.kind} ${object.label}`).values()].map(
    (group) => {
      const { statements, entries } = close(context, group);
      return { object: group[0].object, statements: [...statements, ...record(context, entries)] };
    },
  );
  const { objects, notes } = reopen(context, closed, new Set(needed.map(openingKey)));
  return { findings, closing, reopening: objects, notes };
}
