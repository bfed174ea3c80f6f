/** No role can have this name. */
export const PUBLIC = '';

const PRIVILEGES = {
  r: 'SELECT',
  a: 'INSERT',
  w: 'UPDATE',
  d: 'DELETE',
  D: 'TRUNCATE',
  x: 'REFERENCES',
  t: 'TRIGGER',
  m: 'MAINTAIN',
  X: 'EXECUTE',
  U: 'USAGE',
  C: 'CREATE',
  T: 'TEMPORARY',
  c: 'CONNECT',
  s: 'SET',
  A: 'ALTER SYSTEM',
} as const;

export type Privilege = (typeof PRIVILEGES)[keyof typeof PRIVILEGES];

export const ALL_PRIVILEGES: readonly Privilege[] = Object.values(PRIVILEGES);

export interface Grant {
  readonly grantee: string;
  readonly grantor: string;
  readonly privilege: Privilege;
  readonly grantable: boolean;
}

export type Acl = readonly Grant[];

const NO_GRANTS: Acl = [];

const ITEM = /^("(?:[^"]|"")*"|[^=]*)=([^/]*)\/(.*)$/s;
const ARRAY_ELEMENT = /"((?:[^"\\]|\\.)*)"|([^,{}]+)/gs;

const roleName = (text: string) => (text.startsWith('"') ? text.slice(1, -1).replaceAll('""', '"') : text);

function parseItem(item: string): Grant[] {
  const [, grantee = '', letters = '', grantor = ''] = ITEM.exec(item) ?? [];
  return [...letters.matchAll(/(\w)(\*?)/g)].map(([, letter = '', star]) => {
    const privilege = PRIVILEGES[letter as keyof typeof PRIVILEGES];
    if (!privilege) throw new Error(`This server has a privilege ("${letter}") that agentrole does not know.`);
    return { grantee: roleName(grantee), grantor: roleName(grantor), privilege, grantable: star === '*' };
  });
}

/** Returns a parser for the text of an `aclitem[]`. Thousands of objects share a few ACLs, so it parses each once. */
export function aclParser(): (text: string | null) => Acl {
  const known = new Map<string, Acl>();
  return (text) => {
    if (!text) return NO_GRANTS;
    let acl = known.get(text);
    if (!acl) {
      acl = [...text.matchAll(ARRAY_ELEMENT)].flatMap(([, quoted, bare]) =>
        parseItem(bare ?? quoted?.replace(/\\(.)/gs, '$1') ?? ''),
      );
      known.set(text, acl);
    }
    return acl;
  };
}
