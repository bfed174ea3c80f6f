import { PlanBlockedError } from '../apply/plan-blocked-error.js';
import { AgentroleError } from '../errors.js';
import { printable } from '../quote.js';
import { exit, note } from './output.js';

async function describe(error: unknown): Promise<string> {
  if (error instanceof PlanBlockedError) return error.message;
  if (error instanceof AgentroleError) return error.message;
  if (error instanceof Error && error.name === 'ExitPromptError') return 'Interrupted.';
  const trace = (error instanceof Error && error.stack) || String(error);
  return `This is a fault in agentrole. Please report it, with these lines:\n${trace.split('\n').map(printable).join('\n')}`;
}

/** Exits rather than returns, since a connection attempt may still be under way. */
export async function fail(error: unknown): Promise<never> {
  note(await describe(error));
  return exit(error instanceof AgentroleError ? error.exitCode : 1);
}
