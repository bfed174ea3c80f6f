import type { PolicyJob } from '../access/own-objects.js';
import type { Privilege } from '../catalog/acl.js';
import type { Marker } from '../catalog/marker.js';
import type { ObjectRef } from '../catalog/snapshot.js';

export interface RoleOptions {
  readonly login?: boolean;
  /** Attributes to switch off, such as `BYPASSRLS`. */
  readonly without?: readonly string[];
  readonly connections?: number;
  /** `null` removes the expiry. */
  readonly expires?: string | null;
}

/** One row of the ledger: a change to something that other roles share. */
export interface LedgerEntry {
  readonly change: 'revoke' | 'enable' | 'force';
  readonly kind: string;
  readonly object: string;
  readonly column: string;
  readonly privilege: string;
  readonly grantor: string;
  /** For a revoke, the roles that were granted it instead; for an enable, the dormant policies that the table had. */
  readonly names: readonly string[];
}

export interface PrivilegeChange {
  readonly kind: 'grant' | 'revoke';
  readonly object: ObjectRef;
  /** Empty means ALL. */
  readonly privileges: readonly Privilege[];
  readonly columns?: readonly string[];
  readonly grantees: readonly string[];
  /** Only its grantor can revoke a grant, so the statement may have to run as another role and then switch back. */
  readonly as?: { readonly role: string; readonly back: string };
}

/** Labels (`table`, `view`) are quoted already; every other name is raw. */
export type Change =
  | PrivilegeChange
  | ({ readonly kind: 'create-role' | 'alter-role'; readonly role: string } & RoleOptions)
  | { readonly kind: 'mark-role'; readonly role: string; readonly marker: Marker }
  | {
      readonly kind: 'role-setting';
      readonly role: string;
      readonly database: string | null;
      readonly name: string;
      /** `null` resets it. */
      readonly values: readonly string[] | null;
    }
  | { readonly kind: 'grant-membership'; readonly role: string; readonly member: string; readonly inherit: boolean }
  | {
      readonly kind: 'revoke-membership';
      readonly role: string;
      readonly member: string;
      readonly grantor?: string;
      readonly onlyInherit?: boolean;
    }
  | { readonly kind: 'drop-owned'; readonly role: string; readonly as?: PrivilegeChange['as'] }
  | { readonly kind: 'drop-role'; readonly role: string }
  | { readonly kind: 'row-security'; readonly table: string; readonly action: RowSecurityAction }
  | {
      readonly kind: 'create-policy';
      readonly table: string;
      readonly role: string;
      readonly job: PolicyJob;
      readonly condition?: string;
    }
  | { readonly kind: 'drop-policy'; readonly table: string; readonly name: string }
  | { readonly kind: 'create-view'; readonly view: string; readonly query: string }
  | { readonly kind: 'drop-view'; readonly view: string }
  /** Comments a policy, or with none a view, with the hashes of its source and its stored tree. */
  | { readonly kind: 'seal'; readonly table: string; readonly policy?: string; readonly source: string }
  | { readonly kind: 'create-schema' | 'mark-schema' | 'drop-schema'; readonly schema: string }
  | { readonly kind: 'migrate-ledger'; readonly sql: string }
  | { readonly kind: 'record'; readonly entries: readonly LedgerEntry[] }
  | { readonly kind: 'forget'; readonly entries: readonly (LedgerEntry & { readonly oid: string })[] }
  | { readonly kind: 'drop-ledger' };

export type RowSecurityAction = 'ENABLE' | 'DISABLE' | 'FORCE' | 'NO FORCE';
