import fc from 'fast-check';
import { expect, test } from 'vitest';
import { apply, audit, destroy, isBlocked, plan } from '../../src/index.js';
import { idsOf, optionsFor, sqlOf, stateOf } from '../support/agent.js';
import { useServer } from '../support/postgres.js';
import { runs, seed } from '../support/runs.js';
import { factsOf } from './oracle.js';
import { build, LOGINS, roleOf, worlds } from './world.js';

const server = useServer();

const set = (items) => [...new Set(items)].sort();
const of = (facts, ...kinds) => set(facts.filter(({ kind }) => kinds.includes(kind)).map(({ what }) => what));
const definersRun = (facts) => set(facts.flatMap(({ ran }) => ran.split(' ').filter(Boolean)));

function expectAgreement(report, facts, built) {
  const isTable = (write) => built.tables.some(({ name }) => write.startsWith(`${name} `));
  const found = (rule) => report.findings.filter((finding) => finding.rule === rule);
  const relations = report.tables.filter(({ table }) => built.relations.some(({ name }) => name === table));
  expect(set(relations.flatMap(({ table, readable }) => readable.map((column) => `${table}.${column}`)))).toEqual(
    of(facts, 'read'),
  );

  const writes = relations.flatMap(({ table, writes }) => writes.map((privilege) => `${table} ${privilege}`));
  const done = of(facts, 'write', 'run');
  expect(set(writes.filter((write) => isTable(write) && /INSERT|UPDATE|DELETE|TRUNCATE/.test(write)))).toEqual(
    done.filter(isTable),
  );
  // A write privilege on a view is a route whether or not the view happens to be updatable today.
  expect(writes).toEqual(expect.arrayContaining(done));

  expect(set(found('definer-function').map(({ message }) => /DEFINER function ([\w.]+)/.exec(message)[1]))).toEqual(
    definersRun(facts),
  );
  expect(set(found('sequence').map(({ object }) => object))).toEqual(of(facts, 'sequence'));
  expect(set(found('schema-create').map(({ object }) => object))).toEqual(of(facts, 'create'));
}

/** The plan as the world gives it or, where that blocks, with every table served through a view. */
async function policyFor(db, world, built) {
  for (const throughViews of [false, true]) {
    const roles = Object.entries({ agent: world.agent, second: world.second }).flatMap(([name, spec]) =>
      spec ? { name, ...roleOf(spec, built.tables, throughViews) } : [],
    );
    const options = await optionsFor(db, undefined, {
      rls: world.rls,
      roles: Object.fromEntries(roles.map(({ name, policy }) => [name, policy])),
    });
    const planned = await plan(options).catch((error) => void expect(error.message).toMatch(/would read nothing/));
    if (!planned) return undefined;
    expect(planned.blockers).toEqual([]);
    for (const { id, status } of planned.findings)
      if (status === 'open') expect(id).toMatch(/^(enable-rls|policy-conflict|view-owner):/);
    // A pattern skips a table whose policies would get in the way, and says so.
    const skipped = planned.roles.some((role) => role.skipped.some(({ reason }) => reason.startsWith('has a policy')));
    if (!isBlocked(planned) && !skipped) return { options, roles };
  }
  return undefined;
}

test('on random databases, the analysis is right and the four promises hold', { timeout: 0 }, async () => {
  const tally = { cases: 0, applied: 0 };
  const property = fc.asyncProperty(worlds, async (world) => {
    const db = await server.fixture('plain');
    const built = build(world, server.version);
    await db.superuser(built.sql);
    // One at a time, or their writes would deadlock. Nobody acts as a predefined role, and none is granted anything.
    const others = async () => {
      const facts = [];
      for (const role of LOGINS)
        facts.push((await factsOf(db, role, built)).filter((fact) => !fact.as.startsWith('pg_')));
      return facts;
    };
    const [before, state] = [await others(), await stateOf(db)];
    tally.cases++;
    expectAgreement(await audit({ db: db.urlOf('probe') }), await factsOf(db, 'probe', built), built);

    const chosen = await policyFor(db, world, built);
    if (!chosen) return;
    tally.applied++;
    const { options, roles } = chosen;
    expect((await apply(options)).logins).toMatchObject(roles.map(() => ({ kind: 'tried', trial: { failures: [] } })));
    expect(sqlOf(await plan(options))).toEqual([]);
    expect(await others()).toEqual(before);

    async function expectConfined({ name, cells }) {
      const facts = await factsOf(db, name, built, name);
      expect(set(facts.flatMap(({ value }) => value.match(/t\d\.\w+\.\d/g) ?? []))).toEqual(cells);
      expect([of(facts, 'write', 'run', 'sequence', 'create'), definersRun(facts)]).toEqual([[], []]);
      // This is what `url` and `serve` go by.
      expect(idsOf(await audit({ db: db.urlOf(name) }))).toEqual([]);
    }
    for (const role of roles) await expectConfined(role);
    const [first, last] = world.agentGoesFirst ? roles : roles.toReversed();
    await destroy({ db: db.url, role: first.name });
    if (last) {
      await expectConfined(last);
      await destroy({ db: db.url, role: last.name });
    }
    expect(await stateOf(db)).toEqual(state);
  });
  await fc.assert(property, { seed, numRuns: runs(20), unbiased: true, endOnFailure: true });
  expect(tally.applied).toBeGreaterThan(tally.cases / 2);
  console.log(
    `${tally.cases} databases, of which ${tally.applied} took their policy and the rest blocked or left nothing to read.`,
  );
});
