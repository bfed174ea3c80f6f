import type { Cluster } from '../catalog/snapshot.js';

export interface Verdict {
  readonly changesData: boolean;
  readonly bypassesRowSecurity: boolean;
  readonly readsSecrets: boolean;
}

export interface Guard {
  readonly guard: string;
  /** `default` is a setting that the agent can undo; `mcp` holds only while it goes through a server that adds it. */
  readonly enforcedBy: 'privilege' | 'default' | 'mcp' | 'nothing';
  readonly detail: string;
}

export interface Breadth {
  /** It reads tables that nobody chose for it: as a superuser, an owner or a member of `pg_read_all_data`. */
  readonly everything: boolean;
  /** An open route runs with rights other than its own, so its privileges do not bound what it reads. */
  readonly unbounded?: string;
  /** A row policy that it is under rests on code that we cannot see into. */
  readonly opaque: boolean;
}

/** Each protection that people count on, and what really stands behind it for this role. */
export function guardsOf(
  cluster: Cluster,
  name: string,
  verdict: Verdict,
  { everything, unbounded, opaque }: Breadth,
): Guard[] {
  const role = cluster.roles.get(name);
  const setting = (key: string) => {
    const own = cluster.roleSettings.filter((each) => each.role === name && each.name === key);
    return (own.find((each) => each.database === cluster.database) ?? own.find((each) => each.database === null))
      ?.value;
  };
  const readOnly = /^(on|t|true|y|yes|1)$/i.test(setting('default_transaction_read_only') ?? '');
  const timeout = setting('statement_timeout');
  const limited = role !== undefined && role.connections >= 0 && !role.superuser;
  const guard = (
    guard: string,
    holds: boolean,
    yes: string,
    no: string,
    otherwise: Guard['enforcedBy'] = 'nothing',
  ): Guard => (holds ? { guard, enforcedBy: 'privilege', detail: yes } : { guard, enforcedBy: otherwise, detail: no });

  const reading = (name: string, holds: boolean, yes: string, no: string) =>
    guard(
      name,
      holds && !unbounded,
      yes,
      holds ? `Its own privileges would hold, but ${unbounded} is not bound by them.` : no,
    );

  return [
    guard(
      'No writes',
      !verdict.changesData,
      'It holds no privilege that changes data.',
      readOnly
        ? 'Only default_transaction_read_only, which one SET undoes.'
        : "Only an MCP server's read-only mode, if there is one.",
      readOnly ? 'default' : 'mcp',
    ),
    reading(
      'Chosen tables only',
      !everything,
      'It reads only what it is granted.',
      'It reads tables that nobody chose for it, and each one added later.',
    ),
    reading(
      'Secrets withheld',
      !verdict.readsSecrets,
      'It reaches no column that looks like a credential.',
      'It can read credentials; a read-only mode does not stop that.',
    ),
    reading(
      'Row policies apply',
      !verdict.bypassesRowSecurity && !opaque,
      'It gets past none.',
      verdict.bypassesRowSecurity
        ? 'It gets past row security.'
        : 'Undecided: a policy rests on code that could not be inspected.',
    ),
    guard('Connection limit', limited, `At most ${role?.connections} at once.`, 'It has none.'),
    timeout && !/^0\D*$/.test(timeout)
      ? {
          guard: 'Time limit',
          enforcedBy: 'default',
          detail: `statement_timeout is ${timeout}, which one SET undoes; agentrole serve enforces it.`,
        }
      : {
          guard: 'Time limit',
          enforcedBy: 'mcp',
          detail: "The role has no statement_timeout; only an MCP server's deadline, if there is one.",
        },
    { guard: 'Result size', enforcedBy: 'mcp', detail: 'Postgres has no such limit; only an MCP server can set one.' },
  ];
}
