const STATUS = ['done', 'failed', 'drift or open findings', 'blocked'];
/** GitHub drops a summary of over 1 MiB, and a character takes up to three bytes. */
const LIMIT = 100_000;

/** It keeps the end, where the totals and the decisions are. */
function fenced(whole) {
  const text = whole.length > LIMIT ? `...\n${whole.slice(-LIMIT)}` : whole;
  const ticks = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(ticks + 1);
  return text.trim() && `${fence}text\n${text.trimEnd()}\n${fence}`;
}

function readable(format, stdout) {
  if (format === 'text' || format === 'sql') return stdout;
  if (format !== 'sarif' || !stdout.startsWith('{')) return '';
  const { results } = JSON.parse(stdout).runs[0];
  return results.map(({ level, message }) => `${level}: ${message.text}`).join('\n');
}

export function summaryOf({ command, format, code, stdout, stderr }) {
  if (format === 'markdown' && stdout) return stdout;
  const parts = [
    `### agentrole ${command}: ${STATUS[code] ?? 'failed'}`,
    fenced(readable(format, stdout)),
    fenced(stderr),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}
