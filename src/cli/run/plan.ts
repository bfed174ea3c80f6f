import { plan as makePlan } from '../../commands/plan.js';
import { isBlocked, type Plan, statementsOf } from '../../plan/plan.js';
import { planScript } from '../../plan/sql/script.js';
import { formatDiagnostic } from '../../policy/policy-error.js';
import { printable, shellWord } from '../../quote.js';
import { interruptibly } from '../interrupt.js';
import type { ConnectionFlags, PolicyFlags } from '../options.js';
import { note, out, styleOf } from '../output.js';

const FORMATS = {
  text: async (plan: Plan) => (await import('../../report/plan-text.js')).planText(plan, styleOf(process.stdout)),
  sql: async (plan: Plan) => planScript(plan),
  json: async (plan: Plan) =>
    (await import('../../report/json.js')).resultJson('plan', {
      blocked: isBlocked(plan),
      statements: statementsOf(plan).length,
      ...plan,
    }),
  markdown: async (plan: Plan) => (await import('../../report/plan-markdown.js')).planMarkdown(plan),
};

interface Flags extends ConnectionFlags, PolicyFlags {
  readonly format: keyof typeof FORMATS;
  readonly exitCode?: boolean;
  readonly out?: string;
  readonly adopt?: boolean;
}

export async function run(flags: Flags): Promise<void> {
  const plan = await interruptibly((controls) => makePlan({ ...flags, ...controls }));
  out(await FORMATS[flags.format](plan));
  if (flags.format === 'sql') for (const warning of plan.warnings) note(formatDiagnostic(warning));
  if (isBlocked(plan)) {
    // The other formats go to a file or a program, and whoever reads the log needs the reasons too.
    if (flags.format !== 'text') {
      note((await import('../../report/blocked-text.js')).blockedText(plan, styleOf(process.stderr)));
    }
    if (flags.out) note('A blocked plan is not saved.');
    process.exitCode = 3;
    return;
  }
  if (flags.out) note(printable(`Saved. To run just this plan: agentrole apply --plan ${shellWord(flags.out)}`));
  if (flags.exitCode && statementsOf(plan).length > 0) process.exitCode = 2;
}
