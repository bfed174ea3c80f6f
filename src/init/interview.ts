import type { Template } from './templates.js';

export interface SchemaOffer {
  readonly name: string;
  readonly tables: number;
  /** Why the safe answer leaves it out. */
  readonly caution?: string;
}

/** What became of one role's tables. Names are spelled as in the policy. */
export interface InitRole {
  readonly name: string;
  /** Written under `read`. */
  readonly added: readonly string[];
  /** Written commented out, or under `hide`. */
  readonly leftOut: readonly {
    readonly table: string;
    readonly why: 'hidden' | 'rows' | 'unchosen' | 'unsafe' | 'ungrantable';
    readonly reason?: string;
  }[];
  /** Columns of the added tables. */
  readonly withheld: readonly { readonly column: string; readonly reason: string }[];
  /** Taken out of `read`, since the database no longer has them. */
  readonly removed: readonly string[];
}

/** The questions that `init` asks, other than those that its options answer. Without one, it takes the safe answers. */
export interface Interview {
  overwrite(file: string): Promise<boolean>;
  role(suggested: string, problem: (name: string) => string | undefined): Promise<string>;
  template(templates: readonly Pick<Template, 'name' | 'description'>[], suggested: string): Promise<string>;
  schemas(offers: readonly SchemaOffer[]): Promise<readonly string[]>;
  tables(offers: readonly { readonly name: string; readonly note?: string }[]): Promise<readonly string[]>;
  /** Whether the role may read every user's rows of these tables. */
  rows(role: string, tables: readonly string[]): Promise<boolean>;
  /** Whether to withhold these columns. */
  personal(columns: readonly string[]): Promise<boolean>;
  update(file: string, roles: readonly InitRole[]): Promise<boolean>;
}
