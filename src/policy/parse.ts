import { DEFAULT_ROLE, MAX_POLICY_BYTES, TOO_LARGE } from './defaults.js';
import type { Expression, Policy, ReadRule, RolePolicy, Written } from './policy.js';
import { PolicyError } from './policy-error.js';
import { isAll, type PolicyData, policySchema } from './schema.js';
import { explain } from './schema-issues.js';
import { instant, milliseconds } from './values.js';
import { type Path, readSource, type Source } from './yaml-source.js';

type RoleData = NonNullable<PolicyData['roles'][string]>;
type TableData = Exclude<NonNullable<RoleData['read']>, string | unknown[]>[string];

interface Context {
  readonly source: Source;
  readonly expressions: ReadonlyMap<string, Expression | string>;
}

/** Checks a policy's text. `file` only labels positions. Throws one `PolicyError` with every fault. */
export async function parsePolicy(text: string, file: string): Promise<Policy> {
  if (Buffer.byteLength(text) > MAX_POLICY_BYTES) throw new PolicyError([{ message: `${file}: ${TOO_LARGE}` }]);
  const source = readSource(text, file);
  const found = new Set<string>();
  const expressions = new Map<string, Expression | string>();
  const schema = policySchema((sql) => {
    found.add(sql);
    const judged = expressions.get(sql);
    return typeof judged === 'string' ? judged : undefined;
  });

  // The first pass finds the SQL, if any. Only where some of it is refused does a second pass say where.
  let result = schema.safeParse(source.data);
  if (found.size > 0) {
    const { readExpression } = await import('./expression.js');
    for (const sql of found) expressions.set(sql, await readExpression(sql));
    if ([...expressions.values()].some((judged) => typeof judged === 'string')) result = schema.safeParse(source.data);
  }
  if (!result.success || source.problems.length > 0) {
    throw new PolicyError([...source.problems, ...explain(result.error?.issues ?? [], source)]);
  }

  const { data } = result;
  const roles = Object.entries(data.roles).map(([name, role]) =>
    toRole(name, role ?? {}, data, { source, expressions }),
  );
  return {
    origin: 'file',
    file,
    rls: data.rls ?? 'auto',
    roles,
    roleCount: roles.length,
    accept: each(data.accept, ['accept']).map(([{ finding, reason }, path]) => ({
      finding: finding.trim(),
      reason: reason.trim(),
      at: source.locate([...path, 'finding']),
    })),
  };
}

/** The items of a list, or the one value that stands in for it, each with its path. */
function each<T>(value: T | (T | null)[] | null | undefined, path: Path): [T, Path][] {
  if (!Array.isArray(value)) return value === null || value === undefined ? [] : [[value, path]];
  return value.flatMap((item, index): [T, Path][] => (item === null ? [] : [[item, [...path, index]]]));
}

const written = (text: string, path: Path, { source }: Context, side?: 'key'): Written => ({
  text: text.trim(),
  at: source.locate(path, side),
});

function toRole(name: string, role: RoleData, top: PolicyData, context: Context): RolePolicy {
  const base = ['roles', name];
  const { connections, statementTimeout, expires } = role.limits ?? {};
  const withhold = each(role.withhold, []).map(([kind]) => kind);
  const noneOnPurpose = Array.isArray(role.withhold) && role.withhold.length === 0;
  return {
    name,
    at: context.source.locate(base, 'key'),
    read: each(role.read, [...base, 'read']).flatMap(([item, path]) =>
      typeof item === 'string'
        ? [toRule(written(item, path, context), null, path, context)]
        : Object.entries(item).map(([key, table]) =>
            toRule(written(key, [...path, key], context, 'key'), table, [...path, key], context),
          ),
    ),
    hide: each(role.hide, [...base, 'hide']).map(([item, path]) =>
      typeof item === 'string'
        ? { name: written(item, path, context), optional: false }
        : { name: written(item.optional, [...path, 'optional'], context), optional: true },
    ),
    withhold: withhold.length > 0 || noneOnPurpose ? [...new Set(withhold)] : DEFAULT_ROLE.withhold,
    limits: {
      connections: connections ?? DEFAULT_ROLE.limits.connections,
      statementTimeout: milliseconds(statementTimeout ?? '') ?? DEFAULT_ROLE.limits.statementTimeout,
      ...(expires && { expires: instant(expires) }),
    },
    ...(role.password && { password: role.password }),
    log: role.log ?? top.log ?? DEFAULT_ROLE.log,
    harden: role.harden ?? top.harden ?? DEFAULT_ROLE.harden,
  };
}

function toRule(name: Written, table: TableData, path: Path, context: Context): ReadRule {
  const { columns, rows, mask, view } = table ?? {};
  const expression = (sql: string, ...keys: string[]): Expression => ({
    ...(context.expressions.get(sql) as Expression),
    at: context.source.locate([...path, ...keys]),
  });
  return {
    name,
    ...(columns && { columns: each(columns, [...path, 'columns']).map(([text, at]) => written(text, at, context)) }),
    ...(rows && { rows: isAll(rows) ? 'all' : expression(rows, 'rows') }),
    masks: Object.entries(mask ?? {}).map(([column, how]) => ({
      column: written(column, [...path, 'mask', column], context, 'key'),
      mask: typeof how === 'string' ? how : expression(how.sql, 'mask', column, 'sql'),
    })),
    view: view ?? false,
  };
}
