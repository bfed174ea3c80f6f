const NOUNS = "ARRAY['order', 'invoice', 'shipment', 'ticket', 'product', 'account', 'review', 'visit']";

/** Committing as it goes keeps the loop within the server's lock table. */
const repeat = (count, sql) => `DO $do$ BEGIN FOR i IN 1..${count} LOOP
  EXECUTE replace(replace(replace($sql$${sql}$sql$, '@noun', (${NOUNS})[i % 8 + 1]), '@before', (i - 1)::text), '@n', i::text);
  IF i % 200 = 0 THEN COMMIT; END IF;
END LOOP; END $do$`;

export const tables = (count) =>
  repeat(
    count,
    `CREATE TABLE t@n (id bigint, @noun_id bigint, title text, status text DEFAULT 'new', amount numeric,
      created_at timestamptz DEFAULT now(), updated_at timestamptz, notes text, active boolean, @noun_field_@n int)`,
  );

/** Each has the statements that the owner runs, and those that a superuser does. */
export const SHAPES = {
  10: { owner: [tables(10)], peers: true },
  1000: { owner: [tables(1000)], peers: true },
  10000: { owner: [tables(10_000)], slow: true },
  lopsided: {
    slow: true,
    owner: [
      tables(50),
      'CREATE TABLE events (day int, kind text, payload jsonb) PARTITION BY LIST (day)',
      repeat(3000, 'CREATE TABLE events_@n PARTITION OF events FOR VALUES IN (@n)'),
      ...Array.from({ length: 20 }, (_, chain) => [
        `CREATE VIEW v${chain}_0 AS SELECT id, title, status FROM t${chain + 1}`,
        repeat(
          15,
          `CREATE VIEW v${chain}_@n AS SELECT v.* FROM v${chain}_@before v JOIN t@n t USING (id) WHERE t.active`,
        ),
      ]).flat(),
      repeat(
        1800,
        'CREATE FUNCTION f@n(int) RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) + $1 FROM t1); END $$',
      ),
      repeat(
        200,
        'CREATE FUNCTION d@n() RETURNS bigint LANGUAGE sql SECURITY DEFINER AS $$ SELECT count(*) FROM public.t1 $$',
      ),
    ],
    superuser: [
      'CREATE ROLE staff',
      repeat(199, 'CREATE ROLE member_@n LOGIN IN ROLE staff'),
      ...Array.from({ length: 47 }, (_, index) => `CREATE DATABASE tenant_${index}`),
    ],
  },
};

/** A Neon-like database, whose admin is no superuser. */
export async function load(server, { owner, superuser = [] }) {
  const db = await server.fixture('neon');
  for (const sql of owner) await db.as(db.owner, sql);
  for (const sql of superuser) await db.superuser(sql);
  await db.superuser('VACUUM ANALYZE');
  return db;
}
