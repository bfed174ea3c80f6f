import { setMaxListeners } from 'node:events';
import { userInfo } from 'node:os';
import { roleOf } from '../connection/address.js';
import { AgentroleError } from '../errors.js';
import { ident } from '../quote.js';
import { count } from '../words.js';
import { type Answer, untrusted } from './answer.js';
import type { AgentLogin } from './database/agent-login.js';
import { describeFindings, type Inspection } from './database/inspection.js';
import type { Caps } from './database/page.js';
import { Pool } from './database/pool.js';
import { Watch } from './database/watch.js';
import type { QueryLog } from './log/query-log.js';
import { TOOLS, type Tool } from './tools.js';

export interface GatewayOptions extends Caps {
  /** Milliseconds. */
  readonly recheck: number;
  /** Milliseconds. */
  readonly idleTimeout?: number;
}

export interface ToolCall {
  readonly name: string;
  readonly arguments?: Readonly<Record<string, unknown>>;
  /** What the client calls itself. */
  readonly client: string;
  readonly signal: AbortSignal;
}

const LONGEST_ARGUMENT = 100_000;
const LONGEST_NAME = 100;

function personHere(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

const applicationName = (person: string, client = '') =>
  `agentrole ${person.slice(0, 24)} ${client}`
    .trim()
    .replace(/[^ -~]/g, '?')
    .slice(0, 63);

const badInput = (text: string): Answer => ({ outcome: 'error', code: 'bad-input', text });

function obstacle(tool: Tool, { role, unfit, open, suspended, managed }: Inspection): Answer | undefined {
  if (suspended) return { outcome: 'blocked', code: 'disabled', text: `${ident(role)} is disabled or has expired.` };
  const findings = unfit.length > 0 ? unfit : tool.readsData ? open : [];
  if (findings.length === 0) return undefined;
  return {
    outcome: 'blocked',
    code: unfit.length > 0 ? 'privileged' : 'open-route',
    text:
      `${untrusted(describeFindings(findings))}\nNothing was run: this role can reach more than it should. ` +
      `Show this to the user. An admin can run the fix${managed ? ' or "agentrole apply", or accept the finding in the policy' : ''}.`,
  };
}

/** Takes a tool call to the database and the log, whatever the transport. */
export class Gateway {
  readonly watch: Watch;
  private readonly pool: Pool;
  private readonly person = personHere();
  private readonly closing = new AbortController();
  private readonly running = new Set<Promise<Answer>>();

  constructor(
    private readonly login: AgentLogin,
    private readonly log: QueryLog,
    private readonly options: GatewayOptions,
  ) {
    setMaxListeners(0, this.closing.signal);
    this.pool = new Pool(login, applicationName(this.person), options.idleTimeout);
    this.watch = new Watch(this.pool, options.recheck, this.closing.signal);
  }

  /** No answer leaves before its call is in the log. */
  call(call: ToolCall): Promise<Answer> {
    const answer = this.logged(call)
      .catch((error: Error): Answer => ({ outcome: 'error', text: error.message }))
      .finally(() => this.running.delete(answer));
    this.running.add(answer);
    return answer;
  }

  /** Cancels the calls that are running, and waits until they are logged. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.running, this.pool.close()]);
  }

  private async logged(call: ToolCall): Promise<Answer> {
    const [time, started] = [new Date().toISOString(), performance.now()];
    this.log.ready();
    const tool = TOOLS.find(({ name }) => name === call.name);
    const given = tool && call.arguments?.[tool.argument.name];
    const client = call.client.slice(0, LONGEST_NAME);
    this.pool.applicationName = applicationName(this.person, client);

    const stop = new AbortController();
    const abort = () => stop.abort();
    const causes = [call.signal, this.closing.signal];
    for (const cause of causes) cause.aborted ? abort() : cause.addEventListener('abort', abort);
    const answer = await this.answer(tool, given, stop.signal).catch((error: unknown): Answer => {
      if (stop.signal.aborted) return { outcome: 'cancelled', text: 'The call was cancelled.' };
      const code = error instanceof AgentroleError && 'code' in error ? String(error.code) : undefined;
      return { outcome: 'error', code, text: `Nothing was run. ${error instanceof Error ? error.message : error}` };
    });
    for (const cause of causes) cause.removeEventListener('abort', abort);

    const { address } = this.login;
    const { text: _, ...facts } = answer;
    const text = typeof given === 'string' ? given.slice(0, LONGEST_ARGUMENT) : undefined;
    this.log.append({
      time,
      role: roleOf(address),
      database: `${address.host}:${address.port}/${address.database}`,
      person: this.person,
      client,
      tool: call.name.slice(0, LONGEST_NAME),
      ...(tool?.readsData ? { sql: text } : { argument: text }),
      ...facts,
      ms: Math.round(performance.now() - started),
    });
    return answer;
  }

  private async answer(tool: Tool | undefined, given: unknown, signal: AbortSignal): Promise<Answer> {
    if (!tool) return badInput(`There is no such tool. There are: ${TOOLS.map(({ name }) => name).join(', ')}.`);
    const { name, required } = tool.argument;
    const text = given ?? '';
    if (typeof text !== 'string' || (required && text.trim() === ''))
      return badInput(`${tool.name} takes a string, "${name}".`);
    if (text.length > LONGEST_ARGUMENT) return badInput(`"${name}" is over ${count(LONGEST_ARGUMENT, 'character')}.`);
    if (text.includes('\0')) return badInput(`"${name}" holds a NUL character, which Postgres does not allow.`);

    const inspection = await this.watch.current();
    const { deadline } = inspection;
    return (
      obstacle(tool, inspection) ??
      tool.call(text, {
        caps: this.options,
        deadline,
        run: (sql, { maxRows, maxBytes }, values) =>
          this.pool.run({ sql, values, maxRows, maxBytes, deadline, signal }),
      })
    );
  }
}
