import { observe } from '../../access/analyse.js';
import { idOf } from '../../access/finding.js';
import type { Scope } from '../../access/scope.js';
import { Visit } from '../../apply/visit.js';
import { hasExpired } from '../../catalog/expiry.js';
import { managementOf, markerOf } from '../../catalog/marker.js';
import { BEGIN_READING } from '../../catalog/read.js';
import { takeSnapshot } from '../../catalog/take-snapshot.js';
import { ConnectionError } from '../../connection/connection-error.js';
import type { Session } from '../../connection/session.js';
import { Site } from '../../connection/site.js';
import { BlockedError } from '../../errors.js';
import type { Finding, Target } from '../../plan/plan.js';
import { recordedStanding } from '../../plan/standing.js';
import { ident, printable } from '../../quote.js';
import { count } from '../../words.js';
import type { AgentLogin } from './agent-login.js';

/** What the role finds out about itself. */
export interface Inspection {
  readonly role: string;
  readonly target: Target;
  readonly managed: boolean;
  /** It is disabled or has expired, which a connection that is already open does not notice. */
  readonly suspended: boolean;
  /** Milliseconds. */
  readonly deadline: number;
  readonly connectionLimit: number;
  /** Why this is no agent's login: it is privileged, or can write in its own right. */
  readonly unfit: readonly Finding[];
  /** Every route that is open and not accepted. */
  readonly open: readonly Finding[];
  /** The ids of the findings that could not be settled, such as a database that it could not enter. */
  readonly undecided: readonly string[];
}

const DEFAULT_DEADLINE = 30_000;
const PRIVILEGED = new Set(['attribute', 'membership', 'ownership']);
const WRITE_GRANTS = new Set(['table-write', 'sequence', 'schema-create', 'database-create']);

/** Visits one database at a time, as the role has few connections. */
class SparingSite extends Site {
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    session: Session,
    private readonly login: AgentLogin,
  ) {
    super(session, login.address);
  }

  override visit<Result>(database: string, work: (session: Session) => Promise<Result>): Promise<Result> {
    const { login } = this;
    const enter = () =>
      new Site(this.session, login.current ?? login.address).visit(database, (session) =>
        work(session).finally(() => session.close()),
      );
    const result = this.turn.then(enter).catch(async (error: unknown) => {
      if (!(error instanceof ConnectionError && (error.wrongPassword || error.code === 'NO_PASSWORD'))) throw error;
      // An open connection outlives a rotate. Only a new login finds the new password.
      const refused = login.current;
      await (await login.connect({})).close();
      if (login.current === refused) throw error;
      return enter();
    });
    this.turn = result.catch(() => {});
    return result;
  }
}

const grantedDirectly = (scope: Scope) =>
  observe(scope)
    .filter(
      ({ rule, openings }) => WRITE_GRANTS.has(rule) && openings?.some(({ grant }) => grant.grantee === scope.role),
    )
    .map(idOf);

export async function inspect(session: Session, login: AgentLogin, signal?: AbortSignal): Promise<Inspection> {
  const site = new SparingSite((await Site.open(session)).session, login);
  // Behind a pooler, DISCARD ALL puts the encoding back to the database's.
  const begin = [...BEGIN_READING, "SET LOCAL client_encoding = 'UTF8'"];
  const input = new Visit(site, {}).input(await takeSnapshot(site, undefined, { signal, begin }));
  const { cluster } = input.snapshot;
  const role = cluster.roles.get(cluster.login);
  const marker = markerOf(role);
  const managed = managementOf(role, cluster.database) !== undefined;
  const { scope, findings } = recordedStanding(input, cluster.login);
  const writes = findings.filter(({ effects }) => effects.includes('write'));
  const direct = new Set(writes.length > 0 ? grantedDirectly(scope) : []);
  const ownWrites = new Set(writes.filter(({ id, status }) => direct.has(id) || (!managed && status === 'open')));
  return {
    role: cluster.login,
    target: input.target,
    managed,
    suspended: !role?.login || hasExpired(role),
    deadline: marker?.statementTimeout || DEFAULT_DEADLINE,
    connectionLimit: role?.connections ?? -1,
    unfit: findings.filter((each) => PRIVILEGED.has(each.rule) || ownWrites.has(each)),
    open: findings.filter(({ status }) => status === 'open'),
    undecided: findings.filter((each) => each.class === 'undecided' && each.status === 'listed').map(({ id }) => id),
  };
}

const MOST_SHOWN = 5;

export function describeFindings(findings: readonly Finding[], { fixes = true } = {}): string {
  const lines = findings.slice(0, MOST_SHOWN).flatMap(({ id, message, fix, fixBy, advice }) => {
    const remedy = [...fix.map((sql) => `Fix${fixBy ? `, by ${fixBy}` : ''}: ${sql};`), ...(advice ? [advice] : [])];
    return [`  ${id}: ${message}`, ...(fixes ? remedy : []).map((line) => `    ${line}`)];
  });
  if (findings.length > MOST_SHOWN) lines.push(`  ...and ${count(findings.length - MOST_SHOWN, 'more finding')}.`);
  return lines.map(printable).join('\n');
}

/** The fixes are left out for a role that is not ours: they would strip an admin or an application of its rights. */
export function refuseIfUnfit({ role, unfit, managed }: Inspection): void {
  if (unfit.length === 0) return;
  const next = managed
    ? 'Run agentrole apply to take these away.'
    : "Use the agent's own role, which agentrole apply creates.";
  throw new BlockedError(
    `${ident(role)} is privileged or can write, so it will not be used for an agent.\n${describeFindings(unfit, { fixes: managed })}\n${next}`,
  );
}

/** For the person who starts the server or saves the login. */
export const inspectionNotes = ({ role, managed, open }: Inspection): string[] => [
  ...(managed ? [] : [`agentrole does not manage ${ident(role)} here, so no policy limits what it reads.`]),
  ...(open.length > 0 ? [`No query is served until an admin closes or accepts these:\n${describeFindings(open)}`] : []),
];
