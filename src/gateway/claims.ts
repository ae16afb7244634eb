import { claimSessions, type Claim, type ClaimResult } from '../commands/sessions.js';
import { runAsSystem } from '../commands/transaction.js';
import type { Logger } from '../server/logger.js';
import { Pump } from '../server/pump.js';
import type { Database } from '../store/database.js';
import { isBadData } from '../store/sql.js';
import type { WriteBehind } from './write-behind.js';

const CLAIMS_PER_TRANSACTION = 500;

/** Postgres was needed to find an agent's record, and is not there. */
export class LookupError extends Error {}

interface Waiting {
  claim: Claim;
  resolve: (result: ClaimResult) => void;
  reject: (error: LookupError) => void;
}

/** Gathers the agents that arrive together into one transaction. */
export class Claims {
  readonly pump: Pump;
  private readonly waiting: Waiting[] = [];

  constructor(
    private readonly gatewayId: string,
    private readonly database: Database,
    private readonly writeBehind: WriteBehind,
    log: Logger,
  ) {
    this.pump = new Pump('look up agents in Postgres', log, () => this.settleAll());
  }

  /** A uid may have only one claim under way. */
  submit(claim: Claim): Promise<ClaimResult> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ claim, resolve, reject });
      this.pump.kick();
    });
  }

  private async settleAll(): Promise<void> {
    while (this.waiting.length > 0) {
      const batch = this.waiting.splice(0, CLAIMS_PER_TRANSACTION);
      try {
        // What an agent's last session said must be stored before its next one reads it.
        await this.writeBehind.pump.run();
        await this.settle(batch);
      } catch (error) {
        const failure = new LookupError('Cannot look up agents in Postgres.', { cause: error });
        for (const { reject } of [...batch, ...this.waiting.splice(0)]) reject(failure);
        throw error;
      }
    }
  }

  private async settle(batch: Waiting[]): Promise<void> {
    const claims = batch.map(({ claim }) => claim);
    try {
      const results = await runAsSystem(this.database, (tx) =>
        claimSessions(tx, this.gatewayId, claims),
      );
      results.forEach((result, index) => batch[index]?.resolve(result));
    } catch (error) {
      if (!isBadData(error)) throw error;
      const message = 'This description cannot be stored. Send fewer or smaller attributes.';
      if (batch.length === 1) return batch[0]?.resolve({ kind: 'refused', message });
      for (const one of batch) await this.settle([one]);
    }
  }
}
