import { ident } from '../quote.js';
import type { Acl } from './acl.js';
import type { ObjectRef, Securable } from './snapshot.js';

/** One creator's default privileges, as an object that can be granted on like any other. */
export function defaultPrivileges(future: NonNullable<ObjectRef['future']>, acl: Acl): Securable {
  const { creator, schema, objects } = future;
  const label = `${ident(creator)}.${schema === null ? '*' : ident(schema)}.${objects.toLowerCase()}`;
  return { kind: 'default', oid: '0', name: label, label, future, owner: creator, acl };
}
