import { PlanBlockedError } from '../apply/plan-blocked-error.js';
import { AgentroleError } from '../errors.js';
import { printable } from '../quote.js';
import { exit, note, styleOf } from './output.js';
import { withoutPasswords } from './typed-passwords.js';

async function describe(error: unknown): Promise<string> {
  if (error instanceof PlanBlockedError) {
    const { blockedText } = await import('../report/blocked-text.js');
    // What a run that had begun says of the database's state follows the reasons.
    const state = error.message.slice(new PlanBlockedError(error.plan).message.length);
    return `${blockedText(error.plan, styleOf(process.stderr))}${state || '\nNothing was changed.'}`;
  }
  if (error instanceof AgentroleError) return error.message;
  if (error instanceof Error && error.name === 'ExitPromptError') return 'Interrupted.';
  const trace = (error instanceof Error && error.stack) || String(error);
  return `This is a fault in agentrole. Please report it, with these lines:\n${trace.split('\n').map(printable).join('\n')}`;
}

/** Exits rather than returns, since a connection attempt may still be under way. */
export async function fail(error: unknown): Promise<never> {
  note(withoutPasswords(await describe(error)));
  return exit(error instanceof AgentroleError ? error.exitCode : 1);
}
