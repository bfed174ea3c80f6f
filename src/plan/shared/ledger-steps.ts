import type { Observation } from '../../access/finding.js';
import { LEDGER } from '../../catalog/ledger-names.js';
import { ident } from '../../quote.js';
import type { LedgerEntry } from '../change.js';
import type { Context } from '../context.js';
import { stripDefaults } from '../new-objects.js';
import type { Blocker, Statement, Step } from '../plan.js';
import { statement } from '../statement.js';
import { type Recorded, withoutTarget } from './ledger.js';

function writing({ ledger, authority }: Context, privilege: 'INSERT' | 'DELETE') {
  const needs = ledger.table && authority.toUse(ledger.table, privilege);
  return { needs: needs && { ...needs, grant: needs.grant?.replace(privilege, 'INSERT, UPDATE, DELETE') } };
}

export const record = (context: Context, entries: readonly LedgerEntry[]): Statement[] =>
  entries.length === 0 ? [] : [statement({ kind: 'record', entries }, 'neutral', writing(context, 'INSERT'))];

export const forget = (context: Context, entries: readonly Recorded[]): Statement[] =>
  entries.length === 0
    ? []
    : [statement({ kind: 'forget', entries: entries.map(withoutTarget) }, 'neutral', writing(context, 'DELETE'))];

export interface LedgerUpkeep {
  readonly first: Step[];
  readonly last: Step[];
  readonly blockers: Blocker[];
  readonly observations: Observation[];
}

/** Creates the ledger if the steps record anything, and drops it if they leave it empty. */
export function ledgerUpkeep(context: Context, steps: readonly Step[]): LedgerUpkeep {
  const { ledger, database, authority, self, migrations } = context;
  const upkeep: LedgerUpkeep = { first: [], last: [], blockers: [], observations: [] };
  const changes = steps.flatMap((step) => step.statements.map((each) => each.change));
  const records = changes.some((change) => change.kind === 'record');
  if (!records && !ledger.table) return upkeep;

  if (!(ledger.version <= migrations.length)) {
    upkeep.blockers.push({ message: `${LEDGER.label} was written by a newer agentrole. Upgrade agentrole.` });
    return upkeep;
  }
  if (!ledger.table && database.schemas.has(LEDGER.schema)) {
    const message = `Schema ${LEDGER.schema} exists and holds no ledger of ours. Rename it: shared changes are recorded under that name.`;
    upkeep.blockers.push({ message });
    return upkeep;
  }

  const stale = ledger.entries.filter((entry) => !entry.target);
  const forgotten = changes.reduce((sum, change) => sum + (change.kind === 'forget' ? change.entries.length : 0), 0);
  const needs = ledger.table ? authority.toAlter(ledger.table) : authority.toUse(self, 'CREATE');
  const first = forget(context, stale).filter((each) => !each.needs);
  if (records) {
    const pending = migrations.slice(ledger.version).flat();
    first.push(...pending.map((sql) => statement({ kind: 'migrate-ledger', sql }, 'neutral', { needs })));
  }
  if (!ledger.table) {
    // The migration's own grants to PUBLIC must come after this.
    const strip = [
      ...stripDefaults(context, { kind: 'schema', label: LEDGER.schema }),
      ...stripDefaults(context, { kind: 'table', label: LEDGER.label }),
    ];
    first.splice(
      first.findIndex(({ sql }) => sql.startsWith('GRANT')),
      0,
      ...strip,
    );
    upkeep.observations.push(...database.allTablePublications.map(published));
  } else if (!records && !needs && stale.length + forgotten === ledger.entries.length) {
    const shared = [...database.relations.values(), ...database.routines.values()].some(
      (object) => object.schema === LEDGER.schema && object !== ledger.table,
    );
    const schema = shared ? [] : [statement({ kind: 'drop-schema', schema: LEDGER.schema })];
    upkeep.last.push({ phase: 'finish', statements: [statement({ kind: 'drop-ledger' }), ...schema] });
  }
  if (first.length > 0) upkeep.first.push({ phase: 'prepare', statements: first });
  return upkeep;
}

const published = (publication: string): Observation => ({
  rule: 'published-ledger',
  object: ident(publication),
  class: 'route',
  effects: [],
  message:
    `Publication ${ident(publication)} is FOR ALL TABLES, so it would carry the new table ${LEDGER.label}, ` +
    'and a subscriber that lacks that table stops replicating.',
  advice: `Create the table on each subscriber first, from the package's migrations folder; then accept this.`,
});
