import type { AuditReport } from '../commands/audit.js';
import { list } from '../words.js';
import { names } from './phrases.js';
import { type Alert, findingAlerts, type SarifContext, sarif } from './sarif.js';

export function auditSarif({ role, tables, findings, injectable, target }: AuditReport, context: SarifContext): string {
  // A policy may list a secret on purpose. That is no finding, yet it fails the audit.
  const told = new Set(findings.filter(({ rule }) => rule === 'secret-read').map(({ object }) => object));
  const secrets = tables
    .filter(({ table, secrets }) => secrets.length > 0 && !told.has(table))
    .map(
      ({ table, secrets }): Alert => ({
        rule: 'secret-read',
        level: 'error',
        role,
        object: table,
        message: `It can read ${list(secrets)}.`,
      }),
    );
  const texts = injectable.map(
    ({ table, columns, writers }): Alert => ({
      rule: 'outsider-text',
      title: 'The role reads text that outsiders can write',
      level: 'note',
      role,
      object: table,
      message: `It reads ${names(columns, 8)} of ${table}, which ${names(writers)} can write.`,
    }),
  );
  return sarif([...findingAlerts(findings), ...secrets, ...texts], target, context);
}
