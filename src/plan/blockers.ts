import { groupBy } from '../collections.js';
import { ident } from '../quote.js';
import { count } from '../words.js';
import type { Context } from './context.js';
import { type Blocker, type Step, statementsOf } from './plan.js';
import { dependantViews } from './role/views.js';

/** What stands between these steps and a run by the connected role. */
export function stepBlockers(context: Context, steps: readonly Step[]): Blocker[] {
  const statements = statementsOf({ steps });
  const beyond = statements.filter(({ needs }) => needs);
  const admin = ident(context.cluster.user);
  const authority = [...groupBy(beyond, ({ needs }) => JSON.stringify(needs)).values()].map((group): Blocker => {
    const [{ needs }] = group;
    const fix = needs?.grant ? `Either run "${needs.grant}" once and try again, or have` : 'Have';
    const message = `${admin} may not run ${count(group.length, 'statement')} of this plan. ${fix} ${needs?.who} run:`;
    return { message, sql: group.map(({ sql }) => sql) };
  });
  const dropped = statements.flatMap(({ change }) => (change.kind === 'drop-view' ? change.view : []));
  return [...authority, ...dependantViews(context, new Set(dropped))];
}
