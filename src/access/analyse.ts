import { managementOf } from '../catalog/marker.js';
import type { Database, Securable, Snapshot } from '../catalog/snapshot.js';
import { groupBy, unique } from '../collections.js';
import { list } from '../words.js';
import { idOf, type Observation, openingsOn, sameIdKey } from './finding.js';
import { holds, type Principal } from './roles.js';
import { RULES } from './rules/index.js';
import { recordedSubject, type Scope, type Subject, scopeOf } from './scope.js';

/** One observation for each id, however many of the role's identities share it. */
export function observe(scope: Scope): Observation[] {
  const all = RULES.flatMap((rule) => rule(scope));
  return [...groupBy(all, idOf).values()].map((group) => {
    if (group.length === 1) return group[0];
    const openings = group.flatMap((each) => each.openings ?? []);
    return { ...group[0], effects: unique(group.flatMap((each) => each.effects)), openings };
  });
}

function otherDatabase(
  snapshot: Snapshot,
  home: Scope,
  login: Principal,
  object: Securable,
  database: Database,
  local: ReadonlySet<string>,
): Observation[] {
  const { cluster } = snapshot;
  const { role } = home;
  const managed = managementOf(cluster.roles.get(role), database.name);
  const subject: Subject = managed
    ? recordedSubject(cluster, database, role)
    : { role, allowed: home.allowed && new Map() };
  const accepted = new Set(managed?.accept.map(sameIdKey));
  const routes = observe(scopeOf(cluster, database, { ...subject, stripped: home.planned !== undefined }))
    // What the whole server shares has been told already.
    .filter((each) => each.class === 'route' && !(isServerWide(each) && local.has(idOf(each))))
    .filter((each) => !accepted.has(sameIdKey(idOf(each))));
  if (routes.length === 0) return [];

  const found = {
    rule: 'other-database',
    object: object.label,
    effects: unique(routes.flatMap((each) => each.effects)),
  };
  const ids = list(routes.map(idOf), 3);
  if (managed) {
    // Not a route here, or two databases that both need an apply would block each other.
    const message = `It is also managed in database ${object.label}, which needs an apply of its own: ${ids}.`;
    return [{ ...found, class: home.planned ? 'undecided' : 'route', message, advice: 'Run agentrole apply there.' }];
  }
  if (!database.hasUserObjects && routes.every((each) => each.rule.endsWith('-create'))) {
    const message = `It can create objects in database ${object.label}, which holds none.`;
    return [{ ...found, effects: [], class: 'residual', message, openings: openingsOn(login, object, 'CONNECT') }];
  }
  const message = `It can connect to database ${object.label}, where it has these routes: ${ids}.`;
  return [{ ...found, class: 'route', message, openings: openingsOn(login, object, 'CONNECT') }];
}

const SERVER_WIDE = new Set(['attribute', 'membership', 'parameter', 'setting', 'embedded-secret', 'ownership']);

const isServerWide = ({ rule, object }: Observation) =>
  SERVER_WIDE.has(rule) || /^pg_catalog\.pg_(authid|shadow|subscription)$/.test(object);

/** What the role can reach, here and in every other database that it can enter, and by which route. */
export function analyse(snapshot: Snapshot, subject: Subject): { scope: Scope; observations: Observation[] } {
  const { cluster, database, others } = snapshot;
  const scope = scopeOf(cluster, database, subject);
  const here = observe(scope);
  const local = new Set(here.map(idOf));
  const [own] = scope.principals;
  // A plan does not touch the CONNECT that the role holds on a database where it is managed.
  const loginTo = (name: string) =>
    own && subject.planned && managementOf(cluster.roles.get(subject.role), name)
      ? { ...own, grantees: new Set([...own.grantees, subject.role]) }
      : own;

  const elsewhere = cluster.databases.flatMap((object): Observation[] => {
    const login = loginTo(object.name);
    if (object.name === database.name || !login || login.superuser || !holds(login, object, 'CONNECT')) return [];
    const other = others.get(object.name) ?? { error: 'it was not read' };
    if (!('error' in other)) return otherDatabase(snapshot, scope, login, object, other, local);
    const message = `It has CONNECT on database ${object.label}, which could not be inspected: ${other.error}`;
    const openings = openingsOn(login, object, 'CONNECT');
    return [{ rule: 'other-database', object: object.label, class: 'undecided', effects: [], message, openings }];
  });
  return { scope, observations: [...here, ...elsewhere] };
}
