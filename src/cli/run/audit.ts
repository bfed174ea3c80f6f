import { type AuditReport, audit } from '../../commands/audit.js';
import { interruptibly } from '../interrupt.js';
import type { ConnectionFlags } from '../options.js';
import { out, styleOf } from '../output.js';
import { sarifContext } from '../sarif-context.js';

const FORMATS = {
  text: async (report) => (await import('../../report/audit-text.js')).auditText(report, styleOf(process.stdout)),
  json: async (report) => (await import('../../report/json.js')).resultJson('audit', report),
  sarif: async (report) => (await import('../../report/audit-sarif.js')).auditSarif(report, sarifContext()),
  html: async (report) => (await import('../../report/audit-html.js')).auditHtml(report),
} satisfies Record<string, (report: AuditReport) => Promise<string>>;

export async function run(flags: ConnectionFlags & { role?: string; format: keyof typeof FORMATS }): Promise<void> {
  const report = await interruptibly((controls) => audit({ ...flags, ...controls }));
  out(await FORMATS[flags.format](report));
  if (!report.ok) process.exitCode = 2;
}
