import { idOf, type Observation } from '../access/finding.js';
import { PUBLIC } from '../catalog/acl.js';
import type { Acceptance, Position } from '../policy/policy.js';
import type { Context } from './context.js';
import type { Finding } from './plan.js';
import { close } from './shared/public-grants.js';

/** An observation as users see it, with the SQL that would close it. */
export function findingOf(
  context: Context,
  role: string,
  observation: Observation & { readonly at?: Position },
  acceptance?: Pick<Acceptance, 'at'> & { readonly reason?: string },
  harden = false,
): Finding {
  const { rule, object, effects, message, advice } = observation;
  // A group's grant serves its other members, and a role that is not ours may be the application's own.
  const ours = context.subjects.has(role);
  const openings = (observation.openings ?? []).filter(
    ({ grant }) => grant.grantee === PUBLIC || (ours && grant.grantee === role),
  );
  const closes = openings.length > 0 && (observation.class === 'route' || (harden && observation.class === 'residual'));
  const closure = closes ? close(context, openings, role) : undefined;
  return {
    id: idOf(observation),
    rule,
    object,
    role,
    class: observation.class,
    effects,
    message,
    status: acceptance ? 'accepted' : observation.class === 'route' ? 'open' : 'listed',
    fix: closure?.statements.map(({ sql }) => sql) ?? ((ours && observation.fix) || []),
    fixBy: closure?.statements.find(({ needs }) => needs)?.needs?.who,
    advice,
    keptBy: closure?.keptBy,
    reason: acceptance?.reason,
    at: acceptance?.at ?? observation.at,
  };
}
