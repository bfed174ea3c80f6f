import { groupBy } from '../collections.js';
import type { LogReport } from '../commands/log.js';
import type { LogEntry } from '../mcp/log/entry.js';
import { count } from '../words.js';
import { html, htmlPage, multiline } from './html-page.js';
import { detailsOf, requestOf, verdictOf } from './log.js';

const CSS = `
.verdict{margin:16px 0;padding:10px 14px;border-radius:8px}
.filters{display:flex;gap:8px;margin:16px 0}.filters input{flex:1;min-width:0}
.card{overflow-x:auto}td{overflow-wrap:anywhere;font-size:14px}td:first-child{white-space:nowrap}
td:last-child{width:50%}td pre{margin:0;max-height:16em;overflow:auto}`;

const SCRIPT = `
const [search, outcome] = document.querySelectorAll('.filters > *');
document.querySelector('.filters').addEventListener('input', () => {
  for (const row of document.querySelectorAll('tbody tr')) {
    const fits = row.textContent.toLowerCase().includes(search.value.toLowerCase());
    row.hidden = !fits || (outcome.value !== '' && row.dataset.outcome !== outcome.value);
  }
});`;

const toneOf = ({ outcome }: LogEntry) =>
  outcome === 'ok' ? 'good' : outcome === 'refused' || outcome === 'blocked' ? 'bad' : 'warn';

const row = (entry: LogEntry) => html`<tr data-outcome="${entry.outcome}">
<td>${entry.time.slice(0, 10)}<br>${entry.time.slice(11, 19)}</td>
<td><span class="tag ${toneOf(entry)}">${entry.outcome}</span><br><span class="muted">${detailsOf(entry)}</span></td>
<td>${entry.role}<br><span class="muted">${entry.database}<br>${entry.person}, ${entry.client}</span></td>
<td><pre>${multiline(requestOf(entry))}</pre></td></tr>
`;

export function logHtml(report: LogReport): string {
  const { entries, total, head, ok } = report;
  const outcomes = [...groupBy(entries, ({ outcome }) => outcome)];
  const body = html`<h1>Query log</h1>
<p class="muted">${entries.length < total && `The last ${entries.length} of `}${count(total, 'call')}, newest first.</p>
<div class="verdict ${ok ? 'good' : 'bad'}">${verdictOf(report).map((line) => html`<p>${line}</p>`)}
${ok && html`<p>Head: <code>${head}</code></p>`}</div>
<div class="filters"><input type="search" placeholder="Filter by SQL, role or client" aria-label="Filter">
<select aria-label="Outcome"><option value="">All outcomes</option>
${outcomes.map(([outcome, { length }]) => html`<option value="${outcome}">${outcome} (${length})</option>`)}</select></div>
<div class="card"><table><thead><tr><th>Time (UTC)</th><th>Outcome</th><th>Who</th><th>Call</th></tr></thead>
<tbody>${entries.toReversed().map(row)}</tbody></table></div>`;
  return htmlPage({ title: 'agentrole query log', body, css: CSS, script: SCRIPT });
}
