import { requote } from '../../quote.js';
import type { Rule } from '../scope.js';

export const embeddedSecret: Rule = ({ database }) =>
  database.embeddedSecrets.map(({ place, object }) => ({
    rule: 'embedded-secret',
    object: requote(object),
    class: 'route',
    effects: ['secret'],
    message:
      `${place === 'setting' ? 'The setting' : `The ${place} of`} ${object} holds what looks like a key, token or ` +
      'password. Every role can read that in the catalog.',
    advice: 'Move it to a table or vault that the role cannot read, and replace the key.',
  }));
