export { type ClientConfig, type ClientConfigOptions, clientConfig } from '../commands/client-config.js';
export { type LogOptions, type LogReport, queryLog } from '../commands/log.js';
export { type LoginOptions, type LoginResult, login } from '../commands/login.js';
export { type ServeOptions, serve } from '../commands/serve.js';
export { listConnections, type SavedConnection } from '../connection/credentials.js';
export { CLIENT_NAMES, type ClientName } from './clients/client-names.js';
export type { LogEntry, Outcome } from './log/entry.js';
export type { Verification } from './log/read-log.js';
