import type { AuditReport } from '../commands/audit.js';
import { ident } from '../quote.js';
import { accessMapHtml } from './access-map-html.js';
import { html } from './html-page.js';
import { names } from './phrases.js';
import { group, openRoutes, otherFindings, reviewPage } from './review-html.js';
import { auditVerdict, beyondReadOnly, ENFORCERS, secretsOf } from './verdicts.js';

const TONES = { privilege: 'good', default: 'warn', mcp: 'warn', nothing: 'bad' } as const;

export function auditHtml(report: AuditReport, at = new Date()): string {
  const { role, tables, findings, injectable, target, ok } = report;
  const guards = report.guards.map(
    ({ guard, enforcedBy, detail }) =>
      html`<tr><td>${guard}</td><td><span class="tag ${TONES[enforcedBy]}">${ENFORCERS[enforcedBy]}</span></td><td>${detail}</td></tr>`,
  );
  const texts = injectable.map(
    ({ table, columns, writers }) => html`<code>${table}</code>: ${names(columns)} <small>by ${names(writers)}</small>`,
  );
  const secrets = secretsOf(report).map((column) => html`<code>${column}</code>`);
  const [headline, detail] = [auditVerdict(report), beyondReadOnly(report)];
  return reviewPage({ command: 'audit', subject: ident(role), target, ok, at, headline, detail }, [
    accessMapHtml([{ name: role, tables }]),
    html`<h2 id="findings">Findings, from the catalog</h2>`,
    !ok &&
      !report.state &&
      html`<p class="muted">If anything else uses this role, it loses what these fixes close. To give the agent a role of its own, run <code>agentrole init</code>.</p>`,
    group('Secret columns that it can read', 'bad', secrets),
    openRoutes(findings, report.state !== undefined),
    group('Text that outsiders can write, where injected instructions come in', 'warn', texts),
    otherFindings(findings),
    html`<h2>Guards</h2><div class="card scroll"><table><thead><tr><th>Guard</th><th>Enforced by</th><th>How</th></tr></thead>
<tbody>${guards}</tbody></table></div>`,
  ]);
}
