import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE } from '../support/cli.js';
import { run } from '../support/processes.js';

test('the demo shows the leak, and then Postgres refusing it', async () => {
  const folder = join(PACKAGE, `demo-${process.pid}`);
  cpSync(new URL('../../examples/support-desk', import.meta.url), folder, { recursive: true });
  const [before, after] = (await run(process.execPath, [join(folder, 'demo.js')])).split('agentrole apply');
  expect(before).toContain('placeholder-payments-token');
  expect(before).toContain('2 tokens posted');
  expect(after).toMatch(
    /read_only = off[\s\S]*permission denied for table integration_tokens[\s\S]*permission denied for table ticket_replies/,
  );
  expect(after).toContain('c***@example.com');
  expect(after).not.toContain('placeholder');
});
