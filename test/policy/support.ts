import { parsePolicy } from '../../src/policy/parse.js';

export const parse = (text) => parsePolicy(text, 'agentrole.yaml');

/** A one-role policy whose settings start on line 3, column 5. */
export const roleFile = (body) => `roles:\n  agent:\n${body.replace(/^/gm, '    ')}\n`;

export const role = async (body) => (await parse(roleFile(body))).roles[0];

export const withoutPositions = (value) =>
  JSON.parse(JSON.stringify(value, (key, v) => (key === 'at' ? undefined : v)));

export const refusal = (promise) =>
  promise.then(
    () => {
      throw new Error('expected a PolicyError');
    },
    (error) => {
      if (error.name !== 'PolicyError') throw error;
      return error.message;
    },
  );
