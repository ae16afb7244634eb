import { assertMay, GIT, SYSTEM } from '../domain/access/authority.js';
import type { Actor, Authority, Owned } from '../domain/access/authority.js';
import type { AuditEntry, Outcome } from '../domain/audit/chain.js';
import { chunks, distinct } from '../domain/collections.js';
import { DomainError, type Refusal } from '../domain/errors.js';
import type { Notice } from '../domain/notification/model.js';
import { DEFAULT_EXPIRY, type Proposal } from '../domain/proposal/model.js';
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
  /** All that it writes is undone, once it has its result. */
  isDryRun?: boolean;
  /** How long a proposal that it files waits for a reviewer. */
  proposalExpiry?: string;
}

/** One change: its writes, audit events, feed entry, outbox rows and notices commit together. */
export class Tx {
  readonly actor: Actor;
  readonly isDryRun: boolean;
  readonly proposalExpiry: string;
  /** What it asked authority for. A refusal is filed under this. */
  scope: Scope | undefined;

  constructor(
    readonly db: Db,
    private readonly caller: Caller,
    readonly now: Date,
    readonly journal: Journal = emptyJournal(),
    /** The proposal that it carries out. */
    readonly proposal?: Proposal,
  ) {
    this.actor = caller.actor;
    this.isDryRun = caller.isDryRun ?? false;
    this.proposalExpiry = caller.proposalExpiry ?? DEFAULT_EXPIRY;
  }

  /** The same transaction, with audit events that name the proposal. */
  within(proposal: Proposal, caller: Caller = this.caller): Tx {
    return new Tx(this.db, caller, this.now, this.journal, proposal);
  }

  /** The same transaction, with audit events in another's name. */
  as(actor: Actor): Tx {
    return new Tx(this.db, { ...this.caller, actor }, this.now, this.journal, this.proposal);
  }

  /** A sentence such as "Paused by ada (too slow)." */
  signed(verb: string): string {
    const { actor, reason } = this;
    return reason ? `${verb} by ${actor.name} (${reason}).` : `${verb} by ${actor.name}.`;
  }

  /** The review of its commit stands in for every approval but that of a wave. */
  get isFromGit(): boolean {
    return this.actor.name === GIT.name;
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
    const after = this.proposal
      ? { ...difference.after, proposal: this.proposal.id }
      : difference.after;
    for (const agents of groups) {
      this.journal.audit.push(
        entryOf(this.caller, action, 'succeeded', { ...scope, agents }, { ...difference, after }),
      );
    }
  }

  /** For a refusal that commits. One that is thrown is audited by `runCommand`. */
  auditRefusal(action: string, scope: Scope, difference: Difference): void {
    this.journal.audit.push(entryOf(this.caller, action, 'refused', scope, difference));
  }

  /** Tells the gateways to read these again. */
  touch(kind: keyof Changed, names: string[]): void {
    this.journal.changed[kind] = distinct([...this.journal.changed[kind], ...names]);
  }

  /** Tells the channels, once for each key. */
  raise(notice: Notice): void {
    this.journal.notices.push(storableJson(notice));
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
}

/** A refusal that has found out something worth recording, once its own transaction is undone. */
export class RefusalWithAftermath extends DomainError {
  constructor(
    refusal: Refusal,
    readonly aftermath: (tx: Tx) => Promise<void>,
  ) {
    super(refusal);
  }
}

function emptyJournal(): Journal {
  return { audit: [], changed: { fleets: [], agents: [], tokens: [] }, outbox: [], notices: [] };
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
      if (error instanceof RefusalWithAftermath) await runAsSystem(database, error.aftermath);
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
  await database.transaction((db) => writeJournal(db, { ...emptyJournal(), audit: [entry] }));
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
