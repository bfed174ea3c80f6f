import type { Rule } from '../scope.js';

export const largeObjectCompat: Rule = ({ cluster }) =>
  cluster.settings.lo_compat_privileges === 'on'
    ? [
        {
          rule: 'setting',
          object: 'lo_compat_privileges',
          class: 'route',
          effects: ['read', 'write'],
          message: 'lo_compat_privileges is on, so every role can read and change every large object.',
          advice: 'Turn it off where it is set: in postgresql.conf, or on the database.',
        },
      ]
    : [];
