// What agentrole is measured against: the least that the job could cost, and the tool that most teams would reach for.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { exec } from './measure.js';

/** An empty Node process, then psql sending the plan's column grants in one message. It checks nothing. */
export function floor(server, db, grants) {
  const input = `${['CREATE ROLE floor', ...grants.map((sql) => sql.replace(/ TO \w+$/, ' TO floor'))].join('\\;\n')};`;
  return {
    async run(url) {
      await exec(process.execPath, ['-e', '']);
      await exec(server.bin('psql'), ['-Xq', '-v', 'ON_ERROR_STOP=1', url], { input });
    },
    undo: () => db.superuser('DROP OWNED BY floor; DROP ROLE floor'),
  };
}

/** OpenTofu and its postgresql provider, as conda-forge installs them. It grants whole tables, in one resource. */
export async function openTofu(folder, tables) {
  const tofu = process.env.PATH.split(delimiter)
    .map((path) => join(path, 'tofu'))
    .find(existsSync);
  const plugins = tofu && join(dirname(tofu), '../plugins');
  if (!tofu || !existsSync(plugins)) return undefined;
  const cwd = join(folder, 'tofu');
  mkdirSync(cwd);
  const run = (...args) => exec(tofu, args, { cwd, env: { ...process.env, CHECKPOINT_DISABLE: '1' } });

  function configure(url) {
    const { hostname: host, port, username, password, pathname } = new URL(url);
    const database = pathname.slice(1);
    const grant = { database, role: `\${postgresql_role.peer.name}`, schema: 'public' };
    const config = {
      terraform: { required_providers: { postgresql: { source: 'registry.terraform.io/hashicorp/postgresql' } } },
      provider: {
        postgresql: { host, port: Number(port), database, username, password, sslmode: 'disable', superuser: false },
      },
      resource: {
        postgresql_role: { peer: { name: 'peer', login: true, password } },
        postgresql_grant: {
          schema: { ...grant, object_type: 'schema', privileges: ['USAGE'] },
          tables: {
            ...grant,
            object_type: 'table',
            objects: tables,
            privileges: ['SELECT'],
            depends_on: ['postgresql_grant.schema'],
          },
        },
      },
    };
    writeFileSync(join(cwd, 'main.tf.json'), JSON.stringify(config));
  }
  configure('postgresql://nobody@127.0.0.1:1/none');
  await run('init', `-plugin-dir=${plugins}`);
  return {
    configure,
    apply: () => run('apply', '-auto-approve'),
    plan: () => run('plan', '-detailed-exitcode'),
    undo: () => run('destroy', '-auto-approve'),
  };
}
