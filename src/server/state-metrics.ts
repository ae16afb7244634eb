import { Gauge, type Registry } from 'prom-client';
import { healthStateSchema } from '../domain/agent/health.js';
import { isSyncing } from '../domain/gitops/settings.js';
import { deliveryStateSchema } from '../domain/notification/model.js';
import { proposalStateSchema } from '../domain/proposal/model.js';
import { isTracking } from '../domain/release/settings.js';
import { rolloutStateSchema } from '../domain/rollout/model.js';
import type { Database } from '../store/database.js';
import { readVitals, type Vitals } from '../store/vitals.js';
import { within } from '../system/within.js';
import { Trouble, type Logger } from './logger.js';
import type { Settings } from './settings.js';

const READ_TIMEOUT_MS = 4000;
/** Anyone may scrape, and must not be able to make Postgres count agents without pause. */
const FRESH_FOR_MS = 5000;

interface StateMetric {
  help: string;
  /** Its one label, and every value of that. */
  label?: [name: string, values: readonly string[]];
  read: (vitals: Vitals, labelValue: string) => number | undefined;
  isWanted?: (settings: Settings) => boolean;
}

const APPROVAL_KIND: StateMetric['label'] = ['kind', ['wave', 'proposal']];

function approvalsOf(vitals: Vitals, kind: string): Vitals['waitingWaves'] {
  return kind === 'wave' ? vitals.waitingWaves : vitals.waitingProposals;
}

const METRICS: Record<string, StateMetric> = {
  agents: {
    help: 'Agents. All but the offline ones are online.',
    label: ['health', healthStateSchema.options],
    read: ({ agents }, health) => agents[health],
  },
  rollouts: {
    help: 'Stored rollouts.',
    label: ['state', rolloutStateSchema.options],
    read: ({ rollouts }, state) => rollouts[state],
  },
  proposals: {
    help: 'Stored proposals.',
    label: ['state', proposalStateSchema.options],
    read: ({ proposals }, state) => proposals[state],
  },
  approvals_waiting: {
    help: 'Waves and proposals that wait for a person.',
    label: APPROVAL_KIND,
    read: (vitals, kind) => approvalsOf(vitals, kind).count,
  },
  approvals_oldest_seconds: {
    help: 'How long the oldest of them has waited.',
    label: APPROVAL_KIND,
    read: (vitals, kind) => approvalsOf(vitals, kind).oldestSeconds,
  },
  outbox_messages: {
    help: 'Starts and signals that have not reached Temporal.',
    read: ({ outbox }) => outbox.count,
  },
  outbox_oldest_seconds: {
    help: 'How long the oldest of them has waited.',
    read: ({ outbox }) => outbox.oldestSeconds,
  },
  deliveries: {
    help: 'Stored deliveries of notifications.',
    label: ['state', deliveryStateSchema.options],
    read: ({ deliveries }, state) => deliveries[state],
  },
  delivery_last_failure_timestamp_seconds: {
    help: 'When a delivery was last given up, or 0.',
    read: ({ deliveryFailedAt }) => deliveryFailedAt,
  },
  git_sync_last_success_timestamp_seconds: {
    help: 'When a sync from Git last succeeded, or 0.',
    read: ({ gitSyncedAt }) => gitSyncedAt,
    isWanted: ({ gitops }) => isSyncing(gitops),
  },
  release_poll_last_success_timestamp_seconds: {
    help: 'When a poll for releases last succeeded, or 0.',
    read: ({ releasesPolledAt }) => releasesPolledAt,
    isWanted: ({ releases }) => isTracking(releases),
  },
  retention_last_success_timestamp_seconds: {
    help: 'When retention last left nothing to remove, or 0.',
    read: ({ retentionRanAt }) => retentionRanAt,
  },
};

/** What Postgres holds. While that cannot be read the series are absent, rather than stale or 0. */
export function exportState(
  registry: Registry,
  database: Database,
  settings: Settings,
  log: Logger,
): void {
  const currentVitals = sharedReading(database, log);
  const readable: Gauge = new Gauge({
    name: 'tidegate_state_readable',
    help: 'Whether the metrics that come from Postgres could be read.',
    registers: [registry],
    collect: async () => readable.set((await currentVitals()) ? 1 : 0),
  });

  for (const [name, { help, label, read, isWanted }] of Object.entries(METRICS)) {
    if (isWanted?.(settings) === false) continue;
    const [labelName, values] = label ?? [undefined, ['']];
    const gauge: Gauge = new Gauge({
      name: `tidegate_${name}`,
      help,
      labelNames: labelName ? [labelName] : [],
      registers: [registry],
      async collect() {
        const vitals = await currentVitals();
        for (const value of values) {
          const labels = labelName ? { [labelName]: value } : {};
          if (vitals) gauge.set(labels, read(vitals, value) ?? 0);
          else gauge.remove(labels);
        }
      },
    });
  }
}

function sharedReading(database: Database, log: Logger): () => Promise<Vitals | undefined> {
  const trouble = new Trouble(log, 'read the metrics from Postgres');
  let reading: Promise<Vitals | undefined>;
  let staleAt = 0;

  async function read(): Promise<Vitals | undefined> {
    try {
      const vitals = await within(READ_TIMEOUT_MS, readVitals(database, READ_TIMEOUT_MS));
      if (!vitals) throw new Error(`No answer in ${READ_TIMEOUT_MS} ms.`);
      trouble.clear();
      return vitals;
    } catch (error) {
      trouble.report(error);
      return undefined;
    }
  }

  return () => {
    if (performance.now() >= staleAt) {
      staleAt = performance.now() + FRESH_FOR_MS;
      reading = read();
    }
    return reading;
  };
}
