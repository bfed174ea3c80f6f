// The conclusions of check and audit, in words that every format shares.

import type { Guard } from '../access/guards.js';
import type { TableReach } from '../access/table-reach.js';
import { passed } from '../apply/login-test.js';
import { unique } from '../collections.js';
import type { AuditReport } from '../commands/audit.js';
import type { CheckReport } from '../commands/check.js';
import type { Drift } from '../plan/drift.js';
import { ident } from '../quote.js';
import { count, list } from '../words.js';
import { byId, listed, withStatus } from './findings.js';

export const DRIFT_TITLES: Record<Drift['kind'], string> = {
  wider: 'Wider than the policy',
  narrower: 'Narrower than the policy',
  other: 'Otherwise different from the policy',
};

export const DRIFT_KINDS = ['wider', 'narrower', 'other'] as const;

export const ENFORCERS: Record<Guard['enforcedBy'], string> = {
  privilege: 'database privilege',
  default: 'undoable default',
  mcp: 'MCP server, if any',
  nothing: 'nothing',
};

export const readsRows = ({ readable, rows }: TableReach): boolean => readable.length > 0 && rows !== 'none';

const counted = (...parts: readonly (readonly [n: number, noun: string])[]) =>
  list(
    parts.filter(([n]) => n > 0).map(([n, noun]) => count(n, noun)),
    9,
  );

/** A job in the wrong folder must not pass for a check of the real policy. */
export const NO_POLICY_FILE = 'There is no policy file, so the flags and defaults stood in for one.';

export function checkVerdict({ ok, roles, warnings, policyFile }: CheckReport): { headline: string; detail: string } {
  const source = policyFile === undefined ? ` ${NO_POLICY_FILE}` : '';
  const findings = roles.flatMap((role) => role.findings);
  if (ok) {
    const caveats = counted(
      [byId(withStatus(findings, 'accepted')).length, 'accepted finding'],
      [byId(listed(findings, 'undecided')).length, 'undecided finding'],
    );
    const untried = roles.filter(({ login }) => login.kind !== 'tried').map(({ name }) => ident(name));
    const basis = untried.length > 0 ? ` For ${list(untried)} this rests on the catalog alone.` : '';
    return {
      headline: 'The database matches the policy.',
      detail: `No route is open${caveats && `, apart from ${caveats}`}.${basis}${source}`,
    };
  }
  const drift = (kind: Drift['kind']) =>
    roles.flatMap((role) => role.drift).filter((each) => each.kind === kind).length;
  const problems = counted(
    [byId(withStatus(findings, 'open')).length, 'open route'],
    [drift('wider'), 'wider difference'],
    [drift('narrower'), 'narrower difference'],
    [drift('other'), 'other difference'],
    [warnings.filter((warning) => warning.drift).length, 'missing name'],
    [roles.filter(({ login }) => !passed(login)).length, 'failed login test'],
  );
  return { headline: 'The check failed.', detail: `It found ${problems}.${source}` };
}

export function auditVerdict({ role, verdict, ok, findings }: AuditReport): string {
  const can = [
    verdict.changesData && 'change data',
    verdict.bypassesRowSecurity && 'bypass row security',
    verdict.readsSecrets && 'read secrets',
  ].flatMap((part) => part || []);
  if (!ok) return `${ident(role)} can ${list(can)}.`;
  const caveats = counted(
    [withStatus(findings, 'open').length, 'other open route'],
    [withStatus(findings, 'accepted').length, 'accepted finding'],
    [listed(findings, 'undecided').length, 'undecided finding'],
  );
  return `${ident(role)} cannot change data, bypass row security or read secrets${caveats && `, but see its ${caveats}`}.`;
}

export const secretsOf = ({ tables }: AuditReport): string[] => unique(tables.flatMap(({ secrets }) => secrets));

/** People take a vendor's read-only switch for a limit on what the agent sees. */
export function beyondReadOnly(report: AuditReport): string | undefined {
  const { tables, verdict, findings, injectable } = report;
  if (!verdict.readsSecrets && !verdict.bypassesRowSecurity) return undefined;
  const bypassed = withStatus(findings, 'open').filter(({ rule }) => rule === 'row-bypass').length;
  const secrets = secretsOf(report).length;
  const open = [
    count(tables.filter(readsRows).length, 'table'),
    secrets > 0 && count(secrets, 'secret column'),
    verdict.bypassesRowSecurity &&
      `the rows that policies hide${bypassed > 0 ? ` in ${count(bypassed, 'table')}` : ''}`,
  ].flatMap((part) => part || []);
  const steered = injectable.length > 0 ? ' It also reads text by outsiders, which can ask it for them.' : '';
  return `A read-only switch, such as Supabase's read_only=true, stops writes at most. The agent can still read ${list(open)}.${steered}`;
}
