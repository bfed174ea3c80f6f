// What the pages of check and audit have in common.

import { groupBy } from '../collections.js';
import type { Finding, Target } from '../plan/plan.js';
import { ident } from '../quote.js';
import { MAP_CSS, MAP_SCRIPT } from './access-map-html.js';
import { acceptYaml, byId, listed, withStatus } from './findings.js';
import { type Content, type Html, html, htmlPage, multiline } from './html-page.js';
import { names, number } from './phrases.js';
import { placeText, serverText } from './target.js';

const CSS = `
.verdict{margin:16px 0 0;padding:12px 16px;border-radius:8px;border-left:5px solid}.verdict b{font-size:17px}
.verdict p{color:var(--text);margin:2px 0 0}.brand{margin:0;font-size:13px;font-weight:600;letter-spacing:.04em}
.group{margin-bottom:8px}.group>summary{padding:8px 14px;font-weight:600}.items{max-height:70vh;overflow:auto}
.item{padding:8px 14px;border-top:1px solid var(--line)}.item summary{color:var(--muted);font-size:13px}
.plain{padding:6px 14px}.scroll{overflow-x:auto}
`;

/** A long group starts folded. */
export const group = (title: string, tone: string, items: readonly Content[], folded = false): Content =>
  items.length > 0 &&
  html`<details class="card group" ${!folded && items.length <= 5 && 'open'}><summary><span class="tag ${tone}">${number(items.length)}</span> ${title}</summary>
<div class="items">${items.map((item) => html`<div class="item">${item}</div>`)}</div></details>`;

export const sqlBlock = (statements: readonly string[]): Html =>
  html`<pre>${multiline(statements.map((sql) => `${sql};`).join('\n'))}</pre>`;

function findingHtml(finding: ReturnType<typeof byId>[number], acceptable: boolean): Html {
  const { id, roles, message, fix, fixBy, advice, reason, status } = finding;
  const fixing = html`<small>${fixBy ? `To close it, have ${fixBy} run:` : 'To close it:'}</small>${sqlBlock(fix)}`;
  const accepting = html`<details><summary>Or accept it in the policy</summary><pre>${multiline(acceptYaml([id]))}</pre></details>`;
  return html`<code><b>${id}</b></code> <small>${names(roles)}</small><p>${message}</p>
${reason !== undefined && html`<p class="muted">Reason: ${reason.trim()}</p>`}${fix.length > 0 && fixing}
${advice !== undefined && html`<p class="muted">${advice}</p>`}${acceptable && status === 'open' && accepting}`;
}

/** `acceptable` where there is a policy to accept them in. */
export function openRoutes(findings: readonly Finding[], acceptable: boolean): Content {
  return [...groupBy(byId(withStatus(findings, 'open')), ({ rule }) => rule)].map(([rule, items]) =>
    group(
      `Open route: ${rule}`,
      'bad',
      items.map((item) => findingHtml(item, acceptable)),
    ),
  );
}

export function otherFindings(findings: readonly Finding[]): Content {
  const items = (some: readonly Finding[]) => byId(some).map((item) => findingHtml(item, false));
  return [
    group('Undecided: agentrole could not tell', 'warn', items(listed(findings, 'undecided'))),
    group('Accepted, and so left open', 'warn', items(withStatus(findings, 'accepted'))),
    group('Residual: still possible', 'none', items(listed(findings, 'residual')), true),
  ];
}

export interface Review {
  readonly command: 'check' | 'audit';
  readonly subject: string;
  readonly target: Target;
  readonly ok: boolean;
  readonly headline: string;
  readonly detail?: string;
  readonly at: Date;
}

export function reviewPage({ command, subject, target, ok, headline, detail, at }: Review, content: Content): string {
  const when = `${at.toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  const body = html`<p class="brand muted">agentrole ${command}</p><h1>${subject}</h1>
<p class="muted">${placeText(target)} · ${serverText(target)} · read as ${ident(target.user)} · ${when}</p>
<div class="verdict ${ok ? 'good' : 'bad'}"><b>${headline}</b><p>${detail} ${!ok && html`<a href="#findings">See the findings.</a>`}</p></div>
${content}`;
  return htmlPage({ title: `agentrole ${command}: ${subject}`, body, css: CSS + MAP_CSS, script: MAP_SCRIPT });
}
