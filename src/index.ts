export type { Effect, FindingClass } from './access/finding.js';
export type { Guard, Verdict } from './access/guards.js';
export type { TableReach } from './access/table-reach.js';
export type { Progress } from './apply/events.js';
export type { RunControls } from './apply/execute.js';
export type { LoginTest } from './apply/login-test.js';
export { PlanBlockedError } from './apply/plan-blocked-error.js';
export type { PasswordOutcome } from './apply/role-password.js';
export type { Trial, TrialAttempt } from './apply/trial.js';
export { type ApplyOptions, type ApplyResult, apply } from './commands/apply.js';
export { type AuditOptions, type AuditReport, audit } from './commands/audit.js';
export { type CheckReport, check, type RoleCheck } from './commands/check.js';
export { type ClientConfig, type ClientConfigOptions, clientConfig } from './commands/client-config.js';
export { disable, enable, type SwitchResult } from './commands/disable.js';
export { type InitOptions, type InitResult, init } from './commands/init.js';
export { type LogOptions, type LogReport, queryLog } from './commands/log.js';
export { type LoginOptions, type LoginResult, login } from './commands/login.js';
export type { RoleOptions } from './commands/managed-roles.js';
export type { DatabaseOptions, PolicyChoice } from './commands/options.js';
export { type PlanOptions, plan } from './commands/plan.js';
export { destroy, detach, type RemoveOptions, type RemoveResult } from './commands/remove.js';
export { type RotateResult, rotate } from './commands/rotate.js';
export { type ServeOptions, serve } from './commands/serve.js';
export { type UrlKind, type UrlOptions, type UrlResult, url } from './commands/url.js';
export { ConnectionError } from './connection/connection-error.js';
export { listConnections, type SavedConnection } from './connection/credentials.js';
export { QueryError, type Row, type RunOptions, type Session } from './connection/session.js';
export { AgentroleError, BlockedError } from './errors.js';
export type { InitRole, Interview, SchemaOffer } from './init/interview.js';
export { CLIENT_NAMES, type ClientName } from './mcp/clients/client-names.js';
export type { LogEntry, Outcome } from './mcp/log/entry.js';
export type { Verification } from './mcp/log/read-log.js';
export type { Change } from './plan/change.js';
export type { Drift } from './plan/drift.js';
export type {
  AccessChange,
  Blocker,
  Finding,
  HeldBack,
  Plan,
  RolePlan,
  Statement,
  Step,
  TableAccess,
  Target,
} from './plan/plan.js';
export { isBlocked, statementsOf } from './plan/plan.js';
export type { DestroyPlan } from './plan/plan-destroy.js';
export { planScript } from './plan/sql/script.js';
export { loadPolicy, type PolicyOptions } from './policy/load.js';
export type { Diagnostic, Policy, Position } from './policy/policy.js';
export { PolicyError } from './policy/policy-error.js';
