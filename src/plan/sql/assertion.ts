import { PUBLIC } from '../../catalog/acl.js';
import { groupBy } from '../../collections.js';
import { doBlock, literal, nameLiteral, textArray } from '../../quote.js';
import { type Statement, type Step, statementsOf } from '../plan.js';

/** Each is a test of `who`, `object` and `names`, and the words for it. */
const CLAIMS = {
  reads: ["(SELECT bool_and(has_column_privilege(who, object, name, 'SELECT')) FROM unnest(names) name)", 'reads'],
  // By the ACL, since the role may rightly keep through PUBLIC what it loses here.
  lostTable: [
    'NOT EXISTS (SELECT FROM pg_class, aclexplode(relacl) WHERE oid = object::regclass AND pg_get_userbyid(grantee) = who)',
    'has lost its other grants on',
  ],
  lostColumns: [
    'NOT EXISTS (SELECT FROM pg_attribute, aclexplode(attacl) WHERE attrelid = object::regclass AND attname = ANY (names) AND pg_get_userbyid(grantee) = who)',
    'has lost its other columns of',
  ],
  table: ["NOT has_table_privilege(who, object, array_to_string(names, ','))", 'is shut out of'],
  sequence: ["NOT has_sequence_privilege(who, object, array_to_string(names, ','))", 'is shut out of'],
  routine: ["NOT has_function_privilege(who, object, 'EXECUTE')", 'is shut out of'],
} as const;

function factOf({ change, role }: Statement): { claim: keyof typeof CLAIMS; row: string } | [] {
  if (change.kind !== 'grant' && change.kind !== 'revoke') return [];
  const { object, columns, privileges, grantees } = change;
  const fact = (claim: keyof typeof CLAIMS, who: string, names: readonly string[] = []) => ({
    claim,
    row: `(${literal(who)}, ${nameLiteral(object.label)}, ${textArray(names)})`,
  });
  if (role !== undefined && grantees[0] === role && object.kind === 'table') {
    return fact(change.kind === 'grant' ? 'reads' : columns ? 'lostColumns' : 'lostTable', role, columns);
  }
  const closes = change.kind === 'revoke' && grantees[0] === PUBLIC && !columns && privileges.length > 0;
  const { kind } = object;
  return closes && (kind === 'table' || kind === 'sequence' || kind === 'routine')
    ? fact(kind, 'public', privileges)
    : [];
}

/** A GRANT or REVOKE can succeed and do nothing. This statement fails unless Postgres says that they took. */
export function assertion(steps: readonly Step[]): string[] {
  const checks = [...groupBy(statementsOf({ steps }).flatMap(factOf), (fact) => fact.claim)].map(([claim, facts]) => {
    const [test, words] = CLAIMS[claim];
    return (
      `  SELECT who || ' ${words} ' || object INTO failed FROM (VALUES\n    ${facts.map(({ row }) => row).join(',\n    ')}\n` +
      `  ) facts(who, object, names) WHERE (${test}) IS NOT TRUE;\n` +
      "  IF FOUND THEN RAISE EXCEPTION 'Not so after these statements: %', failed; END IF;\n"
    );
  });
  return checks.length === 0 ? [] : [doBlock(`\nDECLARE failed text;\nBEGIN\n${checks.join('')}END `)];
}
