import { assertMay, SYSTEM } from '../domain/access/authority.js';
import type { Actor, Authority, Owned } from '../domain/access/authority.js';
import type { AuditEntry, Outcome } from '../domain/audit/chain.js';
import { chunks, distinct } from '../domain/collections.js';
import { DomainError } from '../domain/errors.js';
import { storableJson } from '../domain/text.js';
import type { Database, Db } from '../store/database.js';
import type { OutboxMessage } from '../store/entities/ledger.js';
import { writeJournal, type Changed, type Journal } from '../store/ledger.js';
import { databaseTime, isRace } from '../store/sql.js';

const MAX_TRIES = 4;
const AGENTS_PER_EVENT = 1000;

/** What an audit event is about. */
export interface Scope {
  subject: string;
  fleets?: (string | null)[];
  agents?: string[];
}

export interface Difference {
  before?: object;
  after?: object;
}

export interface Caller {
  actor: Actor;
  reason?: string;
}

/** One change: its writes, audit events, feed entry and outbox rows commit together. */
export class Tx {
  readonly actor: Actor;
  readonly journal: Journal = {
    audit: [],
    changed: { fleets: [], agents: [], tokens: [] },
    outbox: [],
  };
  /** What it asked authority for. A refusal is filed under this. */
  scope: Scope | undefined;

  constructor(
    readonly db: Db,
    private readonly caller: Caller,
    readonly now: Date,
  ) {
    this.actor = caller.actor;
  }

  get reason(): string | undefined {
    return this.caller.reason;
  }

  authorize(authority: Authority, fleet: Owned | null, scope: Scope): void {
    this.scope = scope;
    assertMay(this.actor, authority, fleet);
  }

  audit(action: string, scope: Scope, difference: Difference = {}): void {
    const groups = scope.agents?.length ? chunks(scope.agents, AGENTS_PER_EVENT) : [[]];
    for (const agents of groups) {
      this.journal.audit.push(
        entryOf(this.caller, action, 'succeeded', { ...scope, agents }, difference),
      );
    }
  }

  /** Tells the gateways to read these again. */
  touch(kind: keyof Changed, names: string[]): void {
    this.journal.changed[kind] = distinct([...this.journal.changed[kind], ...names]);
  }

  startWorkflow(workflow: Omit<OutboxMessage, 'kind'>): void {
    this.journal.outbox.push({ kind: 'start', ...workflow });
  }

  signal(workflowId: string, name: string, payload: object = {}): void {
    const message = { workflowId, name, payload: { by: this.actor.name, ...payload } };
    this.journal.outbox.push({ kind: 'signal', summary: null, ...message });
  }
}

interface Run extends Caller {
  /** How to audit a refusal. Without it, none is recorded. */
  attempted?: { action: string; scope: Scope };
  /** Undoes all that it wrote, once it has its result. */
  isDryRun?: boolean;
}

/** Runs `work` as one transaction. It runs again after a deadlock, so it must only use `tx`. */
export async function runCommand<Result>(
  database: Database,
  run: Run,
  work: (tx: Tx) => Promise<Result>,
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    let tx: Tx | undefined;
    try {
      return await database.transaction(async (db) => {
        tx = new Tx(db, run, await databaseTime(db));
        if (run.isDryRun) await db.query('SAVEPOINT dry_run');
        const result = await work(tx);
        if (run.isDryRun) await db.query('ROLLBACK TO SAVEPOINT dry_run');
        else await writeJournal(db, tx.journal);
        return result;
      });
    } catch (error) {
      if (isRace(error) && tries < MAX_TRIES) continue;
      if (error instanceof DomainError) await auditRefusal(database, run, tx?.scope, error);
      throw error;
    }
  }
}

export function runAsSystem<Result>(
  database: Database,
  work: (tx: Tx) => Promise<Result>,
): Promise<Result> {
  return runCommand(database, { actor: SYSTEM }, work);
}

async function auditRefusal(
  database: Database,
  { attempted, ...caller }: Run,
  scope: Scope | undefined,
  error: DomainError,
): Promise<void> {
  if (!attempted) return;
  // A message on bad content may quote that content, and so a secret.
  const quotesInput = error.kind === 'malformed' || error.errors.length > 0;
  const after = { code: error.code, detail: quotesInput ? undefined : error.message };
  const entry = entryOf(caller, attempted.action, 'refused', scope ?? attempted.scope, { after });
  const changed = { fleets: [], agents: [], tokens: [] };
  await database.transaction((db) => writeJournal(db, { audit: [entry], changed, outbox: [] }));
}

function entryOf(
  { actor, reason }: Caller,
  action: string,
  outcome: Outcome,
  { subject, fleets = [], agents = [] }: Scope,
  { before, after }: Difference,
): AuditEntry {
  const entry: AuditEntry = {
    actor: actor.name,
    action,
    outcome,
    subject,
    fleets: distinct(fleets),
    agents,
    reason: reason ?? null,
    before: before ?? null,
    after: after ?? null,
  };
  // The hash must cover exactly what Postgres will give back.
  return storableJson(JSON.parse(JSON.stringify(entry)) as AuditEntry);
}
