import type { Address } from '../connection/address.js';

export interface Endpoint {
  readonly host: string;
  readonly user?: string;
}

export interface ProviderFacts {
  readonly host?: string;
  readonly roles: ReadonlySet<string>;
  readonly settings: Readonly<Record<string, string>>;
}

export interface Provider {
  readonly id: string;
  readonly label: string;
  /** The role that stands in for a superuser. */
  readonly adminGroup?: string;
  /** Roles that the platform made and may remake. We never manage one. */
  isPlatformRole(name: string): boolean;
  readonly platformSchemas: readonly string[];
  /** Roles that people on the internet act as. */
  readonly outsiderRoles: readonly string[];
  /** The platform refuses a SCRAM verifier. */
  readonly plaintextPasswords: boolean;
  /** What the user must hear after each kind of change. */
  readonly notes: Partial<Record<'create' | 'narrow' | 'rotate' | 'disable' | 'destroy', string>>;
  /** Administrators' settings that the platform lets a role set without being a superuser. */
  delegatedSettings?(settings: ProviderFacts['settings']): { readonly role: string; readonly names: readonly string[] };
  /** The platform's hosted MCP server, if it has one. */
  readonly mcp?: 'neon' | 'supabase';

  owns(endpoint: Endpoint): boolean;
  /** Settings whose presence marks the platform, or that its URLs need. */
  readonly settings: readonly string[];
  /** Roles that together mark the platform. Weaker than a host or a setting, as a restored dump carries them. */
  readonly signatureRoles: readonly string[];

  /** Its certificates come from a public CA, so they are checked whatever `sslmode` says. */
  readonly alwaysVerify: boolean;
  /** One name for a server's direct and pooled hosts. */
  serverName(address: Address): string;
  /** The user name under which `role` logs in at this address. */
  loginName(address: Address, role: string): string;
  /** The inverse of `loginName`. */
  roleName(address: Address): string;
  /** A pooler at this address may go on using a password that has been changed. */
  cachesPasswords(address: Address): boolean;
  /** A failed connection that only means the server is waking up. */
  isWaking(failure: { readonly code: string; readonly message: string }): boolean;
  connectionHint(address: Address, cause: 'unreachable' | 'certificate' | 'login'): string | undefined;
}

export interface McpUrlInput {
  readonly role: string;
  readonly address?: Address;
  readonly settings: Readonly<Record<string, string>>;
  readonly projectId?: string;
  readonly projectRef?: string;
  readonly categories?: readonly string[];
  readonly features?: readonly string[];
  readonly unpinned?: boolean;
}

export interface McpUrl {
  readonly url: string;
  /** For stderr. */
  readonly notes: string[];
  /** What to say where the URL is printed without `serve` beside it. */
  readonly alone?: string;
}

/** A platform's own MCP server. */
export interface HostedMcp {
  url(input: McpUrlInput): McpUrl;
  /** It logs in as the role, so it needs no `serve` beside it. */
  readonly logsInAsRole: boolean;
  /** The option that names a project, and the URL's parameter that does. */
  readonly projectOption: 'projectId' | 'projectRef';
  readonly projectParameter: string;
  /** Finds its URL in a text, and captures the query. */
  readonly urlPattern: RegExp;
  /** Finds a command that runs it locally, with the account's rights. */
  readonly commandPattern: RegExp;
  /** Whether a URL with this query reaches no more than one of the roles does. */
  isPinned(query: URLSearchParams, roles: readonly string[]): boolean;
}
