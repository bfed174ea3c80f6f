import type { Acl } from './acl.js';

export type Oid = string;

export type ObjectKind =
  | 'database'
  | 'schema'
  | 'table'
  | 'sequence'
  | 'routine'
  | 'type'
  | 'language'
  | 'tablespace'
  | 'server'
  | 'wrapper'
  | 'large-object'
  | 'parameter'
  | 'default';

export type DefaultObjects = 'TABLES' | 'SEQUENCES' | 'ROUTINES' | 'TYPES' | 'SCHEMAS' | 'LARGE OBJECTS';

/** Enough to name an object in GRANT and REVOKE. */
export interface ObjectRef {
  readonly kind: ObjectKind;
  /** The quoted name, as in SQL and in finding ids. */
  readonly label: string;
  /** For default privileges: whose future objects, where, and of which kind. */
  readonly future?: { readonly creator: string; readonly schema: string | null; readonly objects: DefaultObjects };
}

export interface Securable extends ObjectRef {
  readonly oid: Oid;
  readonly name: string;
  readonly schema?: string;
  readonly owner: string;
  readonly acl: Acl;
}

export interface Role {
  readonly oid: Oid;
  readonly name: string;
  readonly login: boolean;
  readonly superuser: boolean;
  readonly bypassRls: boolean;
  readonly createDb: boolean;
  readonly createRole: boolean;
  readonly replication: boolean;
  readonly inherit: boolean;
  readonly connections: number;
  /** ISO 8601, UTC. */
  readonly expires: string | null;
  readonly comment: string | null;
}

export interface Membership {
  readonly role: string;
  readonly member: string;
  readonly grantor: string | null;
  readonly admin: boolean;
  readonly inherit: boolean;
  readonly set: boolean;
}

export interface RoleSetting {
  /** PUBLIC for a setting of the database's own. */
  readonly role: string;
  readonly database: string | null;
  readonly name: string;
  readonly value: string;
}

/** What all of a server's databases share. */
export interface Cluster {
  readonly version: number;
  /** `current_user`. */
  readonly user: string;
  /** `session_user`, which differs where the role has a default `role` setting. */
  readonly login: string;
  readonly database: string;
  readonly standby: boolean;
  readonly settings: Readonly<Record<string, string>>;
  readonly roles: ReadonlyMap<string, Role>;
  readonly memberships: readonly Membership[];
  readonly roleSettings: readonly RoleSetting[];
  /** Only those that accept connections. */
  readonly databases: readonly Securable[];
  /** Parameters and tablespaces. */
  readonly objects: readonly Securable[];
  /** The databases in which something refers to a managed role. Slow to find, so empty unless asked for. */
  readonly footprints: readonly { readonly role: string; readonly database: string }[];
}

export interface Schema extends Securable {
  readonly comment: string | null;
}

export interface Column {
  readonly number: number;
  readonly name: string;
  /** The base type's name and category, with domains resolved. */
  readonly type: string;
  readonly category: string;
  /** Where the type's operators live, if an extension defines it. */
  readonly extensionSchema: string | null;
  readonly comment: string | null;
  readonly acl: Acl;
}

/** What a stored query or expression refers to. */
export interface Tree {
  /** `columns` is null where whole rows are used. */
  readonly reads: readonly { readonly relation: Oid; readonly columns: readonly number[] | null }[];
  readonly calls: readonly Oid[];
}

export type RelationForm = 'table' | 'partitioned table' | 'view' | 'materialized view' | 'foreign table' | 'sequence';

export interface Relation extends Securable {
  readonly schema: string;
  readonly form: RelationForm;
  readonly columns: readonly Column[];
  readonly comment: string | null;
  readonly extension: string | null;
  /** One of the system catalogs that PUBLIC cannot read by default. The others are not in the snapshot. */
  readonly builtin: boolean;
  readonly partition: boolean;
  readonly parents: readonly Oid[];
  readonly rowSecurity: boolean;
  readonly forced: boolean;
  readonly policies: readonly RowPolicy[];
  /** Each generated column's number, with the numbers of its sources. */
  readonly generated: readonly { readonly column: number; readonly source: number }[];
  readonly view?: View;
}

export interface View extends Tree {
  readonly invoker: boolean;
  readonly barrier: boolean;
  /** Whether its query may leave out rows of what it reads. */
  readonly filters: boolean;
  /** Whether the shape of its query keeps a reader's predicates out, as a barrier does. */
  readonly closed: boolean;
  readonly hash: string | null;
  /** Whether it has a trigger or an extra rule, either of which can make it writable. */
  readonly extended: boolean;
}

export type Command = 'ALL' | 'SELECT' | 'INSERT' | 'UPDATE' | 'DELETE';

export interface RowPolicy extends Tree {
  readonly oid: Oid;
  readonly name: string;
  readonly command: Command;
  readonly permissive: boolean;
  readonly roles: readonly string[];
  /** The value of each clause where it is a constant; `null` if there is no such clause. */
  readonly using: boolean | 'expression' | null;
  readonly check: boolean | 'expression' | null;
  readonly comment: string | null;
  readonly hash: string | null;
}

export interface Routine extends Securable {
  readonly schema: string;
  readonly form: 'function' | 'procedure' | 'aggregate';
  readonly definer: boolean;
  readonly returns: 'trigger' | 'event trigger' | 'value';
  readonly language: string;
  readonly trustedLanguage: boolean;
  readonly immutable: boolean;
  /** Its text calls `current_setting`, or one of Supabase's functions that do. */
  readonly readsSetting: boolean;
  /** The C symbol, which identifies an extension's function under any name. */
  readonly symbol: string | null;
  readonly extension: string | null;
  readonly builtin: boolean;
  /** PUBLIC could not run it when Postgres or its extension was installed. */
  readonly restricted: boolean;
  /** Present only for a body that Postgres stores parsed (`RETURN`, `BEGIN ATOMIC`). */
  readonly body?: Tree;
}

export interface Operator {
  readonly oid: Oid;
  readonly schema: string;
  readonly name: string;
  readonly routine: Oid;
}

/** Something that runs a routine without looking up its name, and so without USAGE on its schema. */
export interface Call {
  readonly from: 'view' | 'policy' | 'routine' | 'table' | 'cast' | 'domain' | 'event trigger' | 'other';
  readonly caller: Oid;
  readonly routine: Oid;
}

export interface EmbeddedSecret {
  /** The kind of place and the object's name. The text itself never leaves the server. */
  readonly place: string;
  readonly object: string;
}

/** One database, at one moment. */
export interface Database {
  readonly name: string;
  /** Worked out only for the other databases. */
  readonly hasUserObjects: boolean;
  readonly schemas: ReadonlyMap<string, Schema>;
  readonly relations: ReadonlyMap<Oid, Relation>;
  readonly routines: ReadonlyMap<Oid, Routine>;
  readonly operators: readonly Operator[];
  readonly calls: readonly Call[];
  /** Types, languages, foreign servers and wrappers, large objects, and default privileges. */
  readonly objects: readonly Securable[];
  readonly foreignKeys: readonly { readonly from: Oid; readonly to: Oid }[];
  readonly extensions: readonly string[];
  /** Planning any query on the table inlines its indexes' SQL functions, which name these schemas or their functions. */
  readonly indexSchemas: readonly { readonly relation: Oid; readonly schema: string }[];
  readonly allTablePublications: readonly string[];
  /** A few of each role's objects, by description. Temporary and large objects do not count. */
  readonly owned: readonly { readonly role: string; readonly object: string }[];
  readonly embeddedSecrets: readonly EmbeddedSecret[];
  /** Rows of the ledger, as stored and so untrusted. */
  readonly ledger: readonly Readonly<Record<string, unknown>>[];
}

export interface Snapshot {
  readonly cluster: Cluster;
  readonly database: Database;
  /** The other databases that were worth a look, or why one could not be entered. */
  readonly others: ReadonlyMap<string, Database | { readonly error: string }>;
}
