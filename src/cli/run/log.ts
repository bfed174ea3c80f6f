import { type LogOptions, queryLog } from '../../commands/log.js';
import { resultJson } from '../../report/json.js';
import { logText, verdictOf } from '../../report/log.js';
import { count } from '../../words.js';
import { note, out, styleOf } from '../output.js';

interface Flags extends LogOptions {
  readonly format: 'text' | 'json' | 'html';
  readonly verify?: boolean;
}

export async function run({ format, verify, ...flags }: Flags): Promise<void> {
  const verifying = verify || flags.head !== undefined;
  const report = await queryLog({ ...flags, last: flags.last ?? (verifying && format !== 'html' ? 0 : 1000) });
  if (format === 'json') out(resultJson('log', report));
  else if (format === 'html') out((await import('../../report/log-html.js')).logHtml(report));
  else if (!verifying) out(logText(report, styleOf(process.stdout)));
  else if (report.ok) out(report.head);

  const { entries, total, ok } = report;
  if (verifying || !ok) note(verdictOf(report).join('\n'));
  if (verifying) process.exitCode = ok ? 0 : 2;
  else if (total === 0) note('No calls are logged.');
  else if (entries.length < total)
    note(`The last ${entries.length} of ${count(total, 'call')}. --last all shows them all.`);
}
