import { type CheckReport, check } from '../../commands/check.js';
import { interruptibly } from '../interrupt.js';
import type { ConnectionFlags, PolicyFlags } from '../options.js';
import { out, styleOf } from '../output.js';
import { sarifContext } from '../sarif-context.js';

const FORMATS = {
  text: async (report) => (await import('../../report/check-text.js')).checkText(report, styleOf(process.stdout)),
  json: async (report) => (await import('../../report/json.js')).resultJson('check', report),
  sarif: async (report) => (await import('../../report/check-sarif.js')).checkSarif(report, sarifContext()),
  html: async (report) => (await import('../../report/check-html.js')).checkHtml(report),
} satisfies Record<string, (report: CheckReport) => Promise<string>>;

export async function run(flags: ConnectionFlags & PolicyFlags & { format: keyof typeof FORMATS }): Promise<void> {
  const report = await interruptibly((controls) => check({ ...flags, ...controls }));
  out(await FORMATS[flags.format](report));
  if (!report.ok) process.exitCode = 2;
}
