import { analyse } from '../access/analyse.js';
import { idOf, sameIdKey } from '../access/finding.js';
import { recordedSubject, type Scope, type Subject } from '../access/scope.js';
import { managementOf } from '../catalog/marker.js';
import type { Acceptance } from '../policy/policy.js';
import type { PlanInput } from './context.js';
import { contextOf } from './context.js';
import { findingOf } from './finding-of.js';
import type { Finding } from './plan.js';

export interface Standing {
  readonly scope: Scope;
  readonly findings: Finding[];
}

/** A role's findings as things stand, each with its fix. */
export function standingOf(
  input: PlanInput,
  subject: Subject,
  accept: readonly (Omit<Acceptance, 'reason'> & { reason?: string })[],
): Standing {
  const { snapshot } = input;
  const context = contextOf(input, subject.allowed ? [subject.role] : []);
  const accepted = new Map(accept.map((entry) => [sameIdKey(entry.finding), entry]));
  const { scope, observations } = analyse(snapshot, subject);
  const findings = observations.map((each) =>
    findingOf(context, subject.role, each, accepted.get(sameIdKey(idOf(each)))),
  );
  return { scope, findings };
}

/** The same with no policy at hand: a managed role is held to its column grants and the findings accepted on it. */
export function recordedStanding(input: PlanInput, role: string): Standing {
  const { cluster, database } = input.snapshot;
  const accept = managementOf(cluster.roles.get(role), database.name)?.accept ?? [];
  return standingOf(
    input,
    recordedSubject(cluster, database, role),
    accept.map((finding) => ({ finding })),
  );
}
