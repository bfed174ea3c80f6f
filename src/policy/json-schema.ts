import * as z from 'zod/mini';
import { policySchema } from './schema.js';

/** For editors. Draft 7 is the one that they all understand. */
export function policyJsonSchema(): Record<string, unknown> {
  const schema = policySchema(() => undefined);
  return { title: 'agentrole policy', ...z.toJSONSchema(schema, { target: 'draft-7' }) };
}
