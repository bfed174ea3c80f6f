import { unique } from '../collections.js';
import { ident } from '../quote.js';
import { count } from '../words.js';
import { accessMap, type ColumnCell, gravest, LEVELS, type Level, type MapRole, type MapRow } from './access-map.js';
import { type Html, html } from './html-page.js';
import { number } from './phrases.js';

const TONES: Record<Level | ColumnCell['state'], string> = {
  writable: 'bad',
  'beyond policy': 'bad',
  secrets: 'bad',
  secret: 'bad',
  masked: 'other',
  'our view': 'other',
  filtered: 'warn',
  'some columns': 'info',
  whole: 'good',
  readable: 'good',
  hidden: 'none',
};

const tag = (level: keyof typeof TONES) => html`<span class="tag ${TONES[level]}">${level}</span> `;

/** One square for each table, so that a thousand can be taken in at a glance. */
function overview(role: MapRole, index: number, rows: readonly MapRow[]): Html {
  const levels = rows.map(({ cells }) => (cells[index] ? gravest(cells[index]) : 'hidden'));
  const open = levels.filter((level) => level !== 'hidden').length;
  const squares = levels.map(
    (level, row) => html`<i class="${TONES[level]}" data-row="${row}" title="${rows[row]?.table}: ${level}"></i>`,
  );
  return html`<div class="card overview"><p><b>${ident(role.name)}</b>
<span class="muted">reaches ${number(open)} of ${count(rows.length, 'table')}</span></p>
<div class="squares ${rows.length > 150 && 'small'}" aria-hidden="true">${squares}</div></div>`;
}

function row({ table, form, cells }: MapRow, index: number): Html {
  const names = unique(cells.flatMap(({ columns }) => [...columns.keys()]));
  const columns = names.map((name) => {
    const states = cells.map(({ columns }) => {
      const { state, why } = columns.get(name) ?? { state: 'hidden' };
      return html`<span>${tag(state)}${why !== undefined && why !== state && html`<small>${why}</small>`}</span>`;
    });
    return html`<div class="line"><code>${ident(name)}</code>${states}</div>`;
  });
  const remarks = cells.map(
    (cell) => html`<span>${cell.remarks.map((text) => html`<small>${text}</small><br>`)}</span>`,
  );
  // A template keeps ten thousand columns out of the page until their table is opened.
  return html`<details id="row-${index}" data-levels="${unique(cells.flatMap(({ levels }) => levels)).join()}" data-words="${[table, ...names].join(' ').toLowerCase()}">
<summary class="line"><span><code>${table}</code> ${form !== 'table' && html`<small>${form}</small>`}</span>${cells.map(({ levels }) => html`<span>${levels.map(tag)}</span>`)}</summary>
<template><div class="columns">${cells.some((cell) => cell.remarks.length > 0) && html`<div class="line"><span></span>${remarks}</div>`}${columns}</div></template></details>`;
}

export function accessMapHtml(roles: readonly MapRole[]): Html {
  const rows = accessMap(roles);
  const filters = LEVELS.map((level) => {
    const size = rows.filter(({ cells }) => cells.some(({ levels }) => levels.includes(level))).length;
    return (
      size > 0 &&
      html`<button class="tag ${TONES[level]}" data-level="${level}" aria-pressed="false">${level} ${number(size)}</button>`
    );
  });
  return html`<h2>Who can reach what</h2>
<p class="muted">Direct access, from the catalog. Indirect routes, such as functions, are under Findings.</p>
<div class="overviews">${roles.map((role, index) => overview(role, index, rows))}</div>
<div class="tools"><input id="search" type="search" placeholder="Search tables and columns" aria-label="Search tables and columns">
${filters}<span id="shown" class="muted" aria-live="polite"></span></div>
<div class="card map" id="map"><div class="line head"><span>Table</span>${roles.map(({ name }) => html`<span>${ident(name)}</span>`)}</div>
${rows.map(row)}</div>`;
}

export const MAP_CSS = `
.overviews{display:grid;grid-template-columns:repeat(auto-fit,minmax(280px,1fr));gap:10px}.overview{padding:6px 14px 14px}
.squares{display:flex;flex-wrap:wrap;gap:3px}.squares i{width:18px;height:18px;border-radius:3px;background:currentColor;cursor:pointer}
.squares.small{gap:2px}.squares.small i{width:8px;height:8px;border-radius:1px}.squares .none{color:var(--line)}
.tools{display:flex;flex-wrap:wrap;gap:6px;align-items:center;margin:12px 0}.tools input{flex:0 1 260px;margin-right:6px}
.tools button{border:1px solid transparent;padding:3px 10px}.tools button[aria-pressed=true]{border-color:currentColor;box-shadow:0 0 0 1px}
#shown{margin-left:auto;font-size:13px}.map{max-height:70vh;overflow:auto}.map details{border-top:1px solid var(--line)}
.line{display:grid;grid-auto-flow:column;grid-auto-columns:minmax(150px,1fr);align-items:baseline;gap:12px;padding:6px 14px;overflow-wrap:anywhere}
.head{position:sticky;top:0;background:var(--card);color:var(--muted);font-size:13px;font-weight:600}
summary.line:hover{background:var(--code)}summary.line>:first-child:before{content:"\\25B8";color:var(--muted);margin-right:8px}
[open]>summary.line>:first-child:before{content:"\\25BE"}
.columns{padding-bottom:8px}.columns .line{padding-block:2px}.columns code{padding-left:28px}small{color:var(--muted)}
@media print{.map{max-height:none}}
`;

export const MAP_SCRIPT = `
const rows = [...document.querySelectorAll('#map details')];
const buttons = [...document.querySelectorAll('[data-level]')];
const search = document.getElementById('search');
let level;
function filter() {
  const words = search.value.toLowerCase().split(/\\s+/);
  for (const button of buttons) button.setAttribute('aria-pressed', button.dataset.level === level);
  for (const row of rows) {
    const { levels, words: own } = row.dataset;
    row.hidden = !words.every((word) => own.includes(word)) || (level !== undefined && !levels.includes(level));
  }
  document.getElementById('shown').textContent = [rows.filter((row) => !row.hidden), rows].map(({ length }) => length.toLocaleString('en')).join(' of ') + ' shown';
}
search.addEventListener('input', filter);
document.addEventListener('click', ({ target }) => {
  if (target.dataset.level) level = level === target.dataset.level ? undefined : target.dataset.level;
  else if (target.dataset.row) [level, search.value] = [undefined, ''];
  else return;
  filter();
  const row = rows[target.dataset.row];
  if (!row) return;
  row.open = true;
  row.scrollIntoView({ block: 'center' });
});
document.addEventListener('toggle', ({ target }) => {
  const template = target.querySelector(':scope > template');
  template?.replaceWith(template.content);
}, true);
filter();
`;
