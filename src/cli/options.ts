// Flags that several commands share. `--help` loads this file, so it imports nothing but commander.

import { type Command, InvalidArgumentError, Option } from 'commander';

export interface ConnectionFlags {
  readonly db?: string;
}

export interface RoleFlags {
  readonly config?: string;
  readonly role?: string;
}

export interface PolicyFlags extends RoleFlags {
  readonly read?: readonly string[];
  readonly hide?: readonly string[];
  readonly rows?: string;
  readonly rls?: string;
}

export interface ChangeFlags {
  readonly yes?: boolean;
  /** Milliseconds. */
  readonly lockWait?: number;
}

export const repeatable = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

/** `--db "$UNSET"` must not fall back to whichever database the environment names. */
export function nonEmpty(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It is empty. Is a shell variable unset?');
  return value;
}

const UNITS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000 };

/** In milliseconds. A bare number is seconds. */
export function duration(text: string): number {
  const [, amount, unit = 's'] = /^(\d+(?:\.\d+)?) *([a-z]+)?$/.exec(text.trim().toLowerCase()) ?? [];
  const milliseconds = Number(amount) * Number(UNITS[unit]);
  if (!Number.isFinite(milliseconds)) throw new InvalidArgumentError('Give a duration such as 500ms, 30s or 5m.');
  return Math.round(milliseconds);
}

export const withConnection = (command: Command): Command =>
  command.option(
    '--db <url>',
    'the database (default: AGENTROLE_DATABASE_URL, DATABASE_URL or the PG* variables, also from .env)',
    nonEmpty,
  );

/** For commands that need only the roles' names. */
export const withRole = (command: Command, help = "only this role (default: all of the policy's)"): Command =>
  command
    .option('--config <file>', 'the policy (default: agentrole.yaml)', nonEmpty)
    .option('--role <name>', help, nonEmpty);

export const withPolicy = (command: Command): Command =>
  withRole(command, 'only this role of the policy; with no file, its name (default: agent_reader)')
    .option('--read <pattern>', 'with no file: tables to read; repeatable (default: public.*)', repeatable)
    .option('--hide <pattern>', 'with no file: tables or columns to hide; repeatable', repeatable)
    .option('--rows <all>', 'with no file: read all rows of tables that have row security')
    .option('--rls <mode>', 'with no file: "all" forces row security on every readable table (default: auto)');

/** The first format is the default. */
export const withFormat = (command: Command, formats: readonly string[]): Command =>
  command.addOption(new Option('--format <format>', 'how to print the result').choices(formats).default(formats[0]));

export const withChange = (command: Command): Command =>
  command
    .option('-y, --yes', 'do not ask for confirmation')
    .option('--lock-wait <duration>', 'how long to keep retrying for locks (default: 60s)', duration);

export const examples = (command: Command, ...lines: readonly string[]): Command =>
  command.addHelpText(
    'after',
    `\nExample${lines.length > 1 ? 's' : ''}:\n${lines.map((line) => `  ${line}`).join('\n')}`,
  );

/** For a command that never asks, so that a script may pass `--yes` to any. */
export const withIgnoredYes = (command: Command): Command => command.addOption(new Option('-y, --yes').hideHelp());
