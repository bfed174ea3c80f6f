// The shell of every HTML report: one file that loads nothing, and runs no script or style but its own.

import { createHash } from 'node:crypto';
import { printable } from '../quote.js';

/** Text for an element or a quoted attribute. Control characters are spelled out, newlines too. */
const escapeHtml = (text: string): string =>
  printable(text).replace(/[&<>"'#:]/g, (character) => `&#${character.charCodeAt(0)};`);

/** Markup that is known to be safe. */
export class Html {
  constructor(readonly markup: string) {}
}

export type Content = Html | string | number | false | undefined | readonly Content[];

function render(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (typeof content === 'object') return content.map(render).join('');
  return content === false || content === undefined ? '' : escapeHtml(String(content));
}

/** A template tag that escapes every value but `Html`. */
export const html = (parts: TemplateStringsArray, ...values: readonly Content[]): Html =>
  new Html(parts.map((part, index) => part + render(values[index])).join(''));

/** For a `<pre>`: like any text, but it keeps its line breaks. */
export const multiline = (text: string): Html => new Html(text.split(/\r?\n/).map(escapeHtml).join('&#10;'));

const BASE_CSS = `
:root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--text:#1b2028;--muted:#59626f;--line:#dde1e7;--code:#f0f2f5;
--good:#14703c;--good-bg:#dcf5e4;--bad:#b3201b;--bad-bg:#fde4e2;--warn:#825400;--warn-bg:#fdf0cd;
--info:#1b58b8;--info-bg:#e0ecfd;--other:#6b3bb8;--other-bg:#eee5fc}
@media(prefers-color-scheme:dark){:root{--page:#0f1217;--card:#181c23;--text:#e4e8ee;--muted:#9aa4b2;--line:#2c333e;
--code:#222831;--good:#6fdb99;--good-bg:#14321f;--bad:#ff9a92;--bad-bg:#451a18;--warn:#f0c565;--warn-bg:#3a2c0c;
--info:#8dbaff;--info-bg:#162b4b;--other:#c9a9ff;--other-bg:#2f2148}}
*{box-sizing:border-box}[hidden]{display:none!important}
body{margin:0;background:var(--page);color:var(--text);font:15px/1.5 system-ui,sans-serif}
main{max-width:1120px;margin:0 auto;padding:28px 20px 48px}
h1{font-size:26px;line-height:1.25;margin:0;overflow-wrap:anywhere}h2{font-size:18px;margin:28px 0 10px}
p{margin:6px 0;overflow-wrap:anywhere}a{color:var(--info)}
code,pre{font:13px/1.5 ui-monospace,SFMono-Regular,Menlo,Consolas,monospace;overflow-wrap:anywhere}
pre{margin:8px 0;padding:10px 12px;border-radius:6px;background:var(--code);white-space:pre-wrap}
table{width:100%;border-collapse:collapse}th,td{padding:7px 12px;text-align:left;vertical-align:top}
th{color:var(--muted);font-size:13px;font-weight:600}tbody tr{border-top:1px solid var(--line)}
input,select,button{font:inherit;color:inherit}summary,button{cursor:pointer}
input[type=search],select{padding:6px 10px;border:1px solid var(--line);border-radius:6px;background:var(--card)}
:focus-visible{outline:2px solid var(--info);outline-offset:1px}
.card{background:var(--card);border:1px solid var(--line);border-radius:8px}.muted{color:var(--muted)}
.tag{display:inline-block;padding:1px 9px;border-radius:10px;font-size:12.5px;font-weight:600;white-space:nowrap;
background:var(--code);color:var(--muted)}
.good{background:var(--good-bg);color:var(--good)}.bad{background:var(--bad-bg);color:var(--bad)}
.warn{background:var(--warn-bg);color:var(--warn)}.info{background:var(--info-bg);color:var(--info)}
.other{background:var(--other-bg);color:var(--other)}
`;

export interface Page {
  readonly title: string;
  readonly body: Html;
  /** Our own constants, never data. The policy forbids `style` attributes and inline handlers. */
  readonly css?: string;
  readonly script?: string;
}

const allow = (source: string) => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

export function htmlPage({ title, body, css = '', script }: Page): string {
  const style = BASE_CSS + css;
  const policy = `default-src 'none'; style-src ${allow(style)}; script-src ${script ? allow(script) : "'none'"}; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(title)}</title>
<style>${style}</style>
</head>
<body>
<main>${body.markup}</main>
${script ? `<script>${script}</script>` : ''}
</body>
</html>
`;
}
