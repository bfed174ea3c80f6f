import { type ClientConfig, type ClientConfigOptions, clientConfig } from '../../commands/client-config.js';
import { type UrlKind, url } from '../../commands/url.js';
import { AgentroleError } from '../../errors.js';
import { printable } from '../../quote.js';
import { list } from '../../words.js';
import { interruptibly } from '../interrupt.js';
import { note, out } from '../output.js';

type Flags = Partial<ClientConfigOptions> & { readonly [Kind in UrlKind]?: boolean } & {
  readonly category?: readonly string[];
};

const FOR_CLIENTS = {
  write: '--write',
  scope: '--scope',
  tokenEnv: '--token-env',
  connection: '--connection',
} as const;

function outcome({ file, written }: ClientConfig): string[] {
  if (!written) return [`This belongs in ${file}. Add --write to merge it in.`];
  const { added, updated, unpinned } = written;
  const changes = [
    ...(added.length > 0 ? [`Added ${list(added)} to ${file}.`] : []),
    ...(updated.length > 0 ? [`Updated ${list(updated)} in ${file}.`] : []),
  ];
  return [
    ...(changes.length > 0 ? [...changes, 'Restart the client to load the change.'] : [`${file} is up to date.`]),
    ...unpinned.map(
      ({ name, reason }) => `Not pinned: "${name}" in that file ${reason}. Remove it, or the agent can use it instead.`,
    ),
  ];
}

export async function run({ client, category, ...flags }: Flags): Promise<void> {
  const kind = (['neon', 'supabase', 'postgres'] as const).find((each) => flags[each]);
  const options = { ...flags, kind, categories: category };
  if (client) {
    const config = await interruptibly((controls) => clientConfig({ ...options, ...controls, client }), {
      changes: flags.write,
    });
    if (!config.written) out(config.text);
    for (const line of [...config.notes, ...outcome(config).map(printable)]) note(line);
    return;
  }
  const [, stray] = Object.entries(FOR_CLIENTS).find(([key]) => key in flags) ?? [];
  if (stray) throw new AgentroleError(`${stray} needs --client NAME.`);
  const result = await interruptibly((controls) => url({ ...options, ...controls }));
  out(result.url);
  for (const line of result.notes) note(line);
}
