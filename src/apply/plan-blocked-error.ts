import { BlockedError } from '../errors.js';
import type { Plan } from '../plan/plan.js';
import { printable } from '../quote.js';

/** A promise cannot be kept. The plan says why, and what would fix it. */
export class PlanBlockedError extends BlockedError {
  override name = 'PlanBlockedError';

  constructor(readonly plan: Plan) {
    const open = plan.findings.filter((finding) => finding.status === 'open');
    const reasons = [
      ...plan.blockers.map(({ message }) => message),
      ...open.map(({ id, message }) => `${id}: ${message}`),
    ];
    super(`Blocked.\n${reasons.map((reason) => `  ${printable(reason)}`).join('\n')}`);
  }
}
