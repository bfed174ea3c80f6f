import { count } from '../words.js';
import { type Answer, pageAnswer, untrusted } from './answer.js';
import { type Caps, Page } from './database/page.js';
import {
  COLUMN_FACTS,
  DESCRIBE_TABLE,
  LIST_TABLES,
  TABLES_IN_MESSAGE,
  type TableDescription,
} from './database/readable-tables.js';
import type { Ending } from './database/run-statement.js';

export interface ToolContext {
  readonly caps: Caps;
  /** Milliseconds. */
  readonly deadline: number;
  run(sql: string, caps: Caps, values?: readonly string[]): Promise<Ending>;
}

export interface Tool {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  /** Each tool takes one text. */
  readonly argument: { readonly name: string; readonly description: string; readonly required: boolean };
  /** It returns the tables' contents, so an open route stops it. */
  readonly readsData: boolean;
  call(argument: string, context: ToolContext): Promise<Answer>;
}

const NO_PRIVILEGE = '42501';
const READ_ONLY = '25006';
/** A write; a change of the transaction's mode; an attempt to end it from a procedure. */
const REFUSALS = new Set([NO_PRIVILEGE, READ_ONLY, '25001', '2D000']);

function failed(ending: Exclude<Ending, { kind: 'done' }>, { deadline }: ToolContext, help?: object): Answer {
  switch (ending.kind) {
    case 'timeout':
      return {
        outcome: 'timeout',
        text: `The statement was cancelled at the limit of ${deadline / 1000} s, which SQL cannot change. Make it cheaper; EXPLAIN shows its plan.`,
      };
    case 'cancelled':
      return { outcome: 'cancelled', text: 'The call was cancelled.' };
    case 'lost':
      return { outcome: 'error', code: '08006', text: 'The connection to the database was lost. Try again.' };
    case 'error': {
      const { code } = ending.error;
      const outcome = REFUSALS.has(code) ? 'refused' : 'error';
      let advice = 'The database reported an error.';
      if (help) advice = 'Refused. Only the tables and columns under "readable" can be read: name them in place of *.';
      else if (code === NO_PRIVILEGE)
        advice = 'Refused: this role may not do that. list_tables shows what it can read.';
      else if (outcome === 'refused') advice = 'Refused: this connection can only read.';
      else if (/multiple commands/.test(ending.error.message)) advice = 'Send one statement per call.';
      return { outcome, code, text: `${untrusted(JSON.stringify({ ...ending.error, ...help }))}\n${advice}` };
    }
  }
}

async function readableInstead(message: string, { run, caps }: ToolContext): Promise<object | undefined> {
  const ending = await run(TABLES_IN_MESSAGE, { ...caps, maxRows: 10 }, [message]).catch(() => undefined);
  if (ending?.kind !== 'done' || ending.page.rows.length === 0) return undefined;
  return { readable: Object.fromEntries(ending.page.rows.map(([table, columns]) => [table, columns])) };
}

const query: Tool = {
  name: 'query',
  title: 'Run a read-only query',
  description:
    'Run one PostgreSQL statement in a read-only transaction. Joins, CTEs, window functions and EXPLAIN work. ' +
    'Name the columns: SELECT * fails on a table that has a withheld column. Nothing carries over to the next call. ' +
    'Long results are cut. Values other than booleans and small integers are exact text.',
  argument: { name: 'sql', description: 'One SQL statement.', required: true },
  readsData: true,
  async call(sql, context) {
    const ending = await context.run(sql, context.caps);
    if (ending.kind !== 'done') {
      const denied = ending.kind === 'error' && ending.error.code === NO_PRIVILEGE;
      return failed(ending, context, denied ? await readableInstead(ending.error.message, context) : undefined);
    }
    const { page, tag = 'An empty statement' } = ending;
    if (page.fields.length > 0 || page.rows.length > 0)
      return pageAnswer(page, 'Filter, aggregate, or page with ORDER BY, LIMIT and OFFSET.');
    const text = `${tag}: no rows, and no lasting effect. Each call has its own transaction, which is rolled back.`;
    return { outcome: 'ok', rows: 0, text };
  },
};

const MOST_TABLES = 2000;

const listTables: Tool = {
  name: 'list_tables',
  title: 'List readable tables',
  description:
    'List the tables and views that can be read, whether a policy filters their rows, and which columns are masked. ' +
    'Use the names exactly as given.',
  argument: { name: 'search', description: 'Only names that contain this, such as a schema.', required: false },
  readsData: false,
  async call(search, context) {
    const ending = await context.run(LIST_TABLES, { ...context.caps, maxRows: MOST_TABLES }, [search]);
    return ending.kind === 'done' ? pageAnswer(ending.page, 'Narrow it with "search".') : failed(ending, context);
  },
};

/** Room for a table of 1,600 columns, each with a comment. */
const DESCRIPTIONS: Caps = { maxRows: 20, maxBytes: 12 << 20 };

const describeTable: Tool = {
  name: 'describe_table',
  title: 'Describe a table',
  description:
    "Show a table's readable columns with their types and comments, its keys, which columns are masked, and " +
    'whether a policy filters its rows (counts and totals then cover only the rows shown to this role).',
  argument: { name: 'table', description: 'A name from list_tables. The schema may be left out.', required: true },
  readsData: false,
  async call(name, context) {
    const ending = await context.run(DESCRIBE_TABLE, DESCRIPTIONS, [name.trim()]);
    if (ending.kind !== 'done') return failed(ending, context);
    const matches = ending.page.rows.map(([json]): TableDescription => JSON.parse(String(json)));
    const [match, another] = matches;
    if (!match) {
      const text = 'No table of that name can be read. list_tables shows those that can.';
      return { outcome: 'refused', code: 'no-such-table', text };
    }
    if (another) {
      const names = untrusted(JSON.stringify(matches.map(({ table }) => table)));
      return { outcome: 'error', code: 'ambiguous', text: `${names}\nSeveral tables have that name. Choose one.` };
    }
    const { columns, ...facts } = match;
    const page = new Page({ ...context.caps, maxRows: columns.length });
    page.fields = COLUMN_FACTS.map((fact) => ({ name: fact, type: 0 }));
    for (const column of columns) page.add(column);
    return pageAnswer(page, `information_schema.columns lists all ${count(columns.length, 'column')}.`, facts);
  },
};

export const TOOLS: readonly Tool[] = [listTables, describeTable, query];
