import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import * as z from 'zod/mini';
import { AgentroleError } from '../errors.js';
import { printable } from '../quote.js';
import { FORMAT, type SavedPlan, VERSION } from './saved-plan.js';

export async function loadSavedPlan(file: string, cwd = ''): Promise<SavedPlan> {
  const [text, texts] = [z.optional(z.string()), z.optional(z.array(z.string()))];
  const shape = z.object({
    format: z.literal(FORMAT),
    version: z.literal(VERSION),
    database: z.string(),
    flags: z.object({
      config: text,
      role: text,
      read: texts,
      hide: texts,
      rows: text,
      rls: text,
      adopt: z.optional(z.boolean()),
    }),
    fingerprints: z.object({ database: z.string(), policy: z.string(), access: z.string() }),
    statements: z.array(z.string()),
  });
  const refuse = (why: string) => new AgentroleError(`Cannot use ${printable(file)}: ${printable(why)}`);
  const bytes = await readFile(resolve(cwd, file)).catch((error: Error) => Promise.reject(refuse(error.message)));
  let json: Partial<Record<string, unknown>> | null = null;
  try {
    json = JSON.parse(new TextDecoder().decode(bytes));
  } catch {}
  if (json?.format === FORMAT && Number(json.version) > VERSION)
    throw refuse('a newer agentrole saved it. Upgrade, or plan again.');
  const parsed = shape.safeParse(json);
  if (!parsed.success) throw refuse('it is not a plan that "agentrole plan --out" saved.');
  return parsed.data;
}
