import { rolloutNotice, type RolloutNews } from '../../domain/notification/notices.js';
import type { Rollout } from '../../domain/rollout/model.js';
import { readFailures } from '../../store/targets.js';
import { readVersionName } from '../../store/versions.js';
import type { Tx } from '../transaction.js';

const WITH_ERROR: RolloutNews[] = ['paused', 'failed', 'rolled_back', 'rollback_failed'];

/** Tells the channels. `agents` are those that the news is about. */
export async function notify(
  tx: Tx,
  news: RolloutNews,
  rollout: Rollout,
  agents?: number,
): Promise<void> {
  const config = await readVersionName(tx.db, rollout.version);
  const [commonest] = WITH_ERROR.includes(news) ? await readFailures(tx.db, rollout.id) : [];
  tx.raise(rolloutNotice(news, rollout, { config, agents, error: commonest?.error }));
}
