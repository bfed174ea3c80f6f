import { AgentroleError } from '../errors.js';
import { printable } from '../quote.js';
import type { Diagnostic } from './policy.js';

const MAX_SHOWN = 50;

export const formatDiagnostic = ({ at, message }: Diagnostic): string =>
  printable(at ? `${at.file}:${at.line}:${at.column}  ${message}` : message);

const byPosition = (a: Diagnostic, b: Diagnostic) =>
  (a.at?.line ?? 0) - (b.at?.line ?? 0) || (a.at?.column ?? 0) - (b.at?.column ?? 0);

/** Everything that is wrong with a policy, in the order of the file. */
export class PolicyError extends AgentroleError {
  override name = 'PolicyError';
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    // A fault under an anchor is met once for each alias.
    const distinct = [...new Map(diagnostics.map((d) => [formatDiagnostic(d), d])).values()].sort(byPosition);
    const lines = distinct.slice(0, MAX_SHOWN).map(formatDiagnostic);
    if (distinct.length > MAX_SHOWN) lines.push(`... and ${distinct.length - MAX_SHOWN} more.`);
    super(lines.join('\n'));
    this.diagnostics = distinct;
  }
}
