/** How many cases a seeded test tries. CI keeps to the quick default; `TEST_RUNS` asks for a long run. */
export const runs = (quick: number) => Number(process.env.TEST_RUNS ?? quick);

export const seed = Number(process.env.TEST_SEED ?? 20270102);
