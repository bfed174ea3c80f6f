import { type InferResult, sql } from 'kysely';
import { assembleDatabase } from './assemble.js';
import * as objects from './object-queries.js';
import { catalog, type Reading, readingOf, rowsOf } from './pg-catalog.js';
import * as relations from './relation-queries.js';
import * as routines from './routine-queries.js';
import { embeddedSecrets } from './secret-queries.js';
import type { Cluster, Database, Oid } from './snapshot.js';

function databaseQuery(focus?: readonly Oid[]) {
  const filter = relations.relationFilter(focus);
  return catalog.selectNoFrom([
    sql<string>`current_database()`.as('name'),
    (focus ? objects.hasUserObjects() : sql<boolean>`true`).as('hasUserObjects'),
    rowsOf(objects.schemas()).as('schemas'),
    rowsOf(objects.extensions()).as('extensions'),
    rowsOf(objects.allTablePublications()).as('publications'),
    rowsOf(objects.otherObjects()).as('objects'),
    rowsOf(objects.ownedObjects()).as('owned'),
    objects.stashedLedger().as('ledger'),
    relations.relations(filter).as('relations'),
    relations.policies().as('policies'),
    rowsOf(relations.views(filter)).as('views'),
    rowsOf(relations.types()).as('types'),
    rowsOf(relations.comments()).as('comments'),
    rowsOf(relations.inheritance()).as('inheritance'),
    rowsOf(relations.foreignKeys()).as('foreignKeys'),
    rowsOf(relations.generatedColumns()).as('generated'),
    rowsOf(routines.routines()).as('routines'),
    rowsOf(routines.operators()).as('operators'),
    rowsOf(routines.calls()).as('calls'),
    rowsOf(routines.indexSchemas()).as('indexSchemas'),
    rowsOf(embeddedSecrets()).as('embeddedSecrets'),
  ]);
}

export type DatabaseRow = InferResult<ReturnType<typeof databaseQuery>>[number];

const assembler = (row: DatabaseRow) => (cluster: Cluster) => assembleDatabase(row, cluster);

let whole: Reading<ReturnType<typeof assembler>> | undefined;

/**
 * Reads the session's database in one statement, and takes no lock on a user's table.
 * With `focus`, relations that neither PUBLIC nor those roles have a hold on are left out.
 */
export function databaseReading(focus?: readonly Oid[]): Reading<(cluster: Cluster) => Database> {
  if (focus) return readingOf([], databaseQuery(focus), assembler);
  whole ??= readingOf([objects.STASH_LEDGER], databaseQuery(), assembler);
  return whole;
}
