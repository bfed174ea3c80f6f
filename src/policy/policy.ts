export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** A message about the policy. It has no position where flags stood in for a file. */
export interface Diagnostic {
  readonly message: string;
  readonly at?: Position;
}

/** Something that the user typed, and where. */
export interface Written {
  readonly text: string;
  readonly at?: Position;
}

/** One SQL expression that Postgres's parser has accepted, with the names it mentions (each split at its dots). */
export interface Expression extends Written {
  /** Functions, including those spelled as keywords (`current_schema`, `current_date`). */
  readonly calls: readonly (readonly string[])[];
  readonly operators: readonly (readonly string[])[];
  /** Tables and views in subqueries. */
  readonly relations: readonly (readonly string[])[];
  /** The last part of each column reference; `*` for a star. */
  readonly columns: readonly string[];
  /** Those of them that follow a dot, and so may be a function called as `row.name`. */
  readonly dotted: readonly string[];
  /** Each cast's target type (last part, as the parser spells it) and the columns under it. */
  readonly casts: readonly { readonly type: string; readonly columns: readonly string[] }[];
}

export type Mask = 'redact' | 'email' | 'last4' | Expression;

export interface ReadRule {
  readonly name: Written;
  readonly columns?: readonly Written[];
  readonly rows?: 'all' | Expression;
  readonly masks: readonly { readonly column: Written; readonly mask: Mask }[];
  readonly view: boolean;
}

export interface HideRule {
  readonly name: Written;
  readonly optional: boolean;
}

export type Sensitivity = 'secrets' | 'personal';

export type PasswordSource =
  { readonly env: string } | { readonly command: readonly string[] } | { readonly keychain: true };

export interface Limits {
  readonly connections: number;
  /** Milliseconds. */
  readonly statementTimeout: number;
  /** An ISO 8601 instant in UTC. */
  readonly expires?: string;
}

export interface RolePolicy {
  readonly name: string;
  readonly at?: Position;
  readonly read: readonly ReadRule[];
  readonly hide: readonly HideRule[];
  readonly withhold: readonly Sensitivity[];
  readonly limits: Limits;
  readonly password?: PasswordSource;
  readonly log: boolean;
  readonly harden: boolean;
}

export interface Acceptance {
  readonly finding: string;
  readonly reason: string;
  readonly at?: Position;
}

export interface Policy {
  /** `default` means neither a file nor `--read`; such a policy may never widen an existing role. */
  readonly origin: 'file' | 'flags' | 'default';
  readonly file?: string;
  readonly rls: 'auto' | 'all';
  readonly roles: readonly RolePolicy[];
  /** How many roles the file has; more than `roles` holds where `--role` chose one. */
  readonly roleCount?: number;
  readonly accept: readonly Acceptance[];
}
