import { distinct } from '../domain/collections.js';
import type { Packed } from '../domain/config/packed.js';
import { storableJson } from '../domain/text.js';
import type { Inspector } from '../offload/inspector.js';
import type { RedactedFile } from '../offload/redaction.js';
import type { Logger } from '../server/logger.js';
import { Pump } from '../server/pump.js';
import type { Database } from '../store/database.js';
import { writeDocuments, writeOwnConfigs } from '../store/sessions.js';
import { isBadData } from '../store/sql.js';
import { Packer } from './packer.js';
import { Rush, type Spread } from './rush.js';

const BATCH = { documents: 25, bytes: 4 * 1024 * 1024 };

/** As an agent reported it, secrets and all. It lives only in memory. */
export interface EffectiveConfig {
  agentId: string;
  session: number;
  agentType: string;
  hash: string;
  reportedAt: Date;
  /** A Bridge's bodies are dropped on arrival. */
  files: { key: string; body: Packed | null }[];
}

/** Redacts and stores effective configs, the latest of each agent only, apart from its status. */
export class Documents {
  readonly pump: Pump;
  readonly packer = new Packer();
  private readonly pending = new Map<string, EffectiveConfig>();
  /** Those that an agent reported before it ran any config of ours. */
  private readonly own = new Map<string, EffectiveConfig>();
  private readonly rush = new Rush();

  constructor(
    private readonly database: Database,
    private readonly inspector: Inspector,
    private readonly log: Logger,
  ) {
    this.pump = new Pump('store effective configs', log, () => this.drain());
  }

  get backlog(): number {
    return this.pending.size;
  }

  isPending(agentId: string, hash: string | null): boolean {
    return this.pending.get(agentId)?.hash === hash;
  }

  add(config: EffectiveConfig, own: EffectiveConfig | undefined, spread: Spread): void {
    this.pending.set(config.agentId, config);
    if (own) this.own.set(own.agentId, own);
    this.rush.noteArrival(spread);
    if (own) this.pump.kick();
    else this.pump.runIn(0);
  }

  /** Stores all that waits, rush or not. */
  finish(): Promise<void> {
    this.rush.overrule();
    return this.pump.run();
  }

  private async drain(): Promise<void> {
    for (let batch = this.nextBatch(); batch.length > 0; batch = this.nextBatch()) {
      await this.store(batch);
      for (const config of batch) {
        if (this.pending.get(config.agentId) === config) this.pending.delete(config.agentId);
        if (this.own.get(config.agentId) === config) this.own.delete(config.agentId);
      }
    }
    if (this.pending.size > 0) return this.pump.runIn(this.rush.leftMs);
    this.packer.forget();
    this.rush.end();
  }

  private nextBatch(): EffectiveConfig[] {
    const batch: EffectiveConfig[] = [];
    let bytes = 0;
    // After a crash an agent is asked for its latest config again, but its own would be lost.
    const due = this.rush.leftMs > 0 ? this.own : this.pending;
    for (const agentId of due.keys()) {
      if (batch.length >= BATCH.documents || bytes > BATCH.bytes) break;
      for (const each of distinct([this.own.get(agentId), this.pending.get(agentId)])) {
        batch.push(each);
        for (const { body } of each.files) bytes += body?.model.length ?? 0;
      }
    }
    return batch;
  }

  private async store(batch: EffectiveConfig[]): Promise<void> {
    const isLatest = batch.map((config) => this.pending.get(config.agentId) === config);
    const isOwn = batch.map((config) => this.own.get(config.agentId) === config);
    const redacted = await this.redact(batch);
    const documents = batch.map(({ agentId, session, hash, reportedAt }, index) => ({
      agentId,
      session,
      hash,
      reportedAt,
      kind: 'effective_config' as const,
      content: storableJson(redacted[index] ?? []),
    }));
    const own = documents.filter((_document, index) => isOwn[index]);
    const latest = documents.filter((_document, index) => isLatest[index]);
    try {
      await writeOwnConfigs(this.database.manager, own);
      await writeDocuments(this.database.manager, latest);
    } catch (error) {
      if (!isBadData(error)) throw error;
      this.log.error({ err: error }, 'Dropped effective configs that Postgres cannot store.');
    }
  }

  private async redact(batch: EffectiveConfig[]): Promise<RedactedFile[][]> {
    const sets = batch.map(({ agentType, files }) => ({ agentType, files }));
    try {
      return await this.inspector.redact(sets);
    } catch (error) {
      this.log.error({ err: error }, 'Cannot redact effective configs, and so stores no bodies.');
      return sets.map(({ files }) => files.map(({ key }) => ({ key, body: null })));
    }
  }
}
