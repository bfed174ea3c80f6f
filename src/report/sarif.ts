import { createHash } from 'node:crypto';
import type { Log, ReportingDescriptor, Result } from 'sarif';
import { groupBy } from '../collections.js';
import type { Finding, Target } from '../plan/plan.js';
import type { Position } from '../policy/policy.js';
import { ident, printable } from '../quote.js';
import { count } from '../words.js';
import { safeJson } from './json.js';

export interface Alert {
  readonly rule: string;
  /** What the rule is about, where its name does not say. */
  readonly title?: string;
  readonly level: 'error' | 'warning' | 'note';
  readonly role?: string;
  /** With the rule and the role, it tells this alert from others, run after run. */
  readonly object: string;
  readonly message: string;
  readonly at?: Position;
}

export interface SarifContext {
  /** agentrole's own. */
  readonly version: string;
  /** A file's path from the repository's root, with forward slashes. */
  readonly pathOf: (file: string) => string;
  readonly policyFile?: string;
}

/** GitHub refuses a run with more. */
const MOST_RESULTS = 25_000;
const SEVERITIES = { error: '8.0', warning: '5.0', note: '2.0' } as const;

/** Accepted findings are left out, as GitHub would show them as open alerts even if marked as suppressed. */
export function findingAlerts(findings: readonly Finding[], roleAt?: Position): Alert[] {
  return findings
    .filter((finding) => finding.status === 'open' || (finding.status === 'listed' && finding.class === 'undecided'))
    .map(({ id, rule, role, object, status, message, fix, fixBy, advice, at }) => {
      const closing = fix.length > 0 && `To close it${fixBy ? `, have ${fixBy} run` : ''}: ${fix.join('; ')};`;
      return {
        rule,
        level: status === 'open' ? 'error' : 'note',
        role,
        object,
        message: [message, closing, advice, `Finding: ${id}`].filter(Boolean).join(' '),
        at: at ?? roleAt,
      };
    });
}

function ruleOf([{ rule, title, level }]: readonly [Alert, ...Alert[]]): ReportingDescriptor {
  const text = title ?? `An agent's role has a route to data: ${rule.replaceAll('-', ' ')}`;
  return {
    id: rule,
    name: rule.replace(/(?:^|-)(.)/g, (_, letter: string) => letter.toUpperCase()),
    shortDescription: { text },
    fullDescription: { text: `${text}. agentrole found this in the live database.` },
    help: {
      text: 'Each alert names its cause and, where there is one, the SQL that fixes it. See also: agentrole plan.',
    },
    defaultConfiguration: { level },
    properties: { tags: ['security', 'postgres'], 'security-severity': SEVERITIES[level] },
  };
}

/** In a SARIF message, square brackets make links and braces make placeholders. */
const plainText = (text: string) =>
  printable(text)
    .replace(/[\\[\]]/g, '\\$&')
    .replace(/[{}]/g, '$&$&');

export function sarif(alerts: readonly Alert[], target: Target, context: SarifContext): string {
  const sorted = alerts.toSorted((a, b) => Number(SEVERITIES[b.level]) - Number(SEVERITIES[a.level]));
  const kept = sorted.slice(0, MOST_RESULTS);
  const rules = [...groupBy(kept, ({ rule }) => rule).values()].map(ruleOf);

  const results = kept.map(({ rule, level, role, object, message, at }): Result => {
    const file = at?.file ?? context.policyFile;
    // Code scanning wants a file for every result, though it need not exist.
    const path = file === undefined ? ['databases', target.database] : context.pathOf(file).split('/');
    // Neither the host nor the line goes in, so an alert stays the same one on a preview branch or after an edit.
    const hash = createHash('sha256')
      .update(JSON.stringify([target.database, role, rule, object]))
      .digest('hex');
    const [startLine, startColumn] = [at?.line ?? 1, at?.column ?? 1];
    return {
      ruleId: rule,
      ruleIndex: rules.findIndex(({ id }) => id === rule),
      level,
      message: { text: plainText(role === undefined ? message : `${ident(role)}: ${message}`) },
      locations: [
        {
          physicalLocation: {
            artifactLocation: { uri: path.map(encodeURIComponent).join('/') },
            region: { startLine, startColumn },
          },
        },
      ],
      partialFingerprints: { primaryLocationLineHash: `${hash.slice(0, 16)}:1`, 'agentrole/v1': hash },
    };
  });

  const dropped = sorted.length - kept.length;
  const notices =
    dropped > 0 ? [{ message: { text: `Left out ${count(dropped, 'result')}; see --format json.` } }] : [];
  const log: Log = {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'agentrole', semanticVersion: context.version, rules } },
        invocations: [{ executionSuccessful: true, toolExecutionNotifications: notices }],
        results,
      },
    ],
  };
  return safeJson(log);
}
