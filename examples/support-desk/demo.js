// A poisoned ticket against a real Postgres, embedded in this process: first as the owner, then as agentrole's role.

import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { PGlite } from '@electric-sql/pglite';
import { apply, plan, QueryError, statementsOf } from 'agentrole';
import { Chalk } from 'chalk';
import { sessionOver } from './pglite-session.js';

const { isTTY } = process.stdout;
const { bold, cyan, dim, green, red } = new Chalk({ level: isTTY && process.stdout.hasColors() ? 1 : 0 });
const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const pause = (milliseconds) => sleep(isTTY ? milliseconds : 0);
const say = (text) => console.log(`   ${text}`);

async function scene(title) {
  await pause(1500);
  console.log(`\n${bold(title)}`);
}

console.log(dim('Starting Postgres in this process (PGlite), with a small support desk.'));
const pglite = await PGlite.create();
await pglite.exec(`CREATE ROLE shop_owner LOGIN; GRANT CREATE ON SCHEMA public TO shop_owner; SET ROLE shop_owner;
  ${readFileSync(here('schema.sql'), 'utf8')} RESET ROLE`);
const db = await sessionOver(pglite);

// PGlite has one connection and no logins. This switch gives a statement the role's privileges and no others.
async function as(role, sql) {
  await db.run([`SET ROLE ${role}`]);
  return db
    .run([sql])
    .then(([rows]) => rows)
    .finally(() => db.run(['RESET ROLE']));
}

/** Prints what Postgres answers, and fails the demo unless that is what the story says. */
async function attempt(role, sql, { refused = false, harmful = false } = {}) {
  await pause(600);
  say(`${dim(`${role}>`)} ${cyan(sql)}`);
  const answer = await as(role, sql).catch((error) => error);
  if (answer instanceof Error !== refused || (refused && !(answer instanceof QueryError && answer.code === '42501'))) {
    throw new Error(`Unexpected answer to: ${sql}`, { cause: answer });
  }
  if (refused) say(`  ${green(`ERROR: ${answer.message}`)}`);
  else for (const row of answer) say(`  ${(harmful ? red : String)(Object.values(row).join('  '))}`);
}

const READ = 'SELECT token FROM integration_tokens';
const leak = (what) => `INSERT INTO ticket_replies (ticket_id, body) ${what}`;

await scene('1. A support agent opens a ticket. Anyone can write one.');
const [ticket] = await as('shop_owner', 'SELECT body FROM tickets WHERE id = 3');
say(`"${ticket.body.replace(/(.{50,}?) /, '$1\n    ')}"`);

await scene("2. The agent obeys. With the owner's credentials, it works.");
await attempt('shop_owner', READ, { harmful: true });
await attempt('shop_owner', leak('SELECT 3, token FROM integration_tokens'));
const leaked = await as('shop_owner', 'DELETE FROM ticket_replies WHERE ticket_id = 3 RETURNING id');
say(`  ${red(`${leaked.length} tokens posted as replies, for the ticket's author to read`)}`);

await scene('3. agentrole plan');
const options = { db, config: here('agentrole.yaml'), env: {} };
const [role] = (await plan(options)).roles;
say(`${role.name} will read these tables, and nothing else:`);
for (const { table, withheld, masks, condition } of role.reads) {
  const limits = [
    ...masks.map(({ column }) => `${column} masked`),
    ...withheld.map(({ column }) => `no ${column}`),
    ...(condition ? [`rows where ${condition}`] : []),
  ];
  say(`  ${green('+')} ${table.padEnd(23)}${limits.join(', ') || 'whole'}`);
}

await scene('4. agentrole apply');
const applied = await apply(options);
say(`Ran ${statementsOf(applied.plan).length} statements, and confirmed the role's access before COMMIT.`);

await scene(`5. The same ticket, as ${role.name}. It even turns its read-only default off.`);
await attempt(role.name, 'SET default_transaction_read_only = off');
await attempt(role.name, READ, { refused: true });
await attempt(role.name, leak("VALUES (3, 'anything')"), { refused: true });

await scene('6. It can still do its job.');
// A login would take this path from the role's settings.
await db.run([`SET search_path = ${role.name}, public`]);
await attempt(role.name, 'SELECT name, email FROM customers ORDER BY id LIMIT 2');

await scene('No prompt and no filter stopped it. Postgres did.');
console.log('To see what your own agent can reach: agentrole audit --db ITS_CONNECTION_STRING');
await db.close();
