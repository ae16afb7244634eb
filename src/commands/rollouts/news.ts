import { rolloutNotice, type RolloutNews } from '../../domain/notification/notices.js';
import { subjectOf, type Rollout } from '../../domain/rollout/model.js';
import { readCommonestRollbackError, readFailures } from '../../store/targets.js';
import { readVersionName } from '../../store/versions.js';
import type { Tx } from '../transaction.js';

const WITH_ERROR: RolloutNews[] = ['paused', 'failed', 'rolled_back'];

/** Tells the channels. `agents` are those that the news is about. */
export async function notify(
  tx: Tx,
  news: RolloutNews,
  rollout: Rollout,
  agents?: number,
): Promise<void> {
  const name = rollout.upgrade ? subjectOf(rollout) : await readVersionName(tx.db, rollout.version);
  const error = await errorBehind(tx, news, rollout);
  tx.raise(rolloutNotice(news, rollout, { name, agents, error }));
}

async function errorBehind(
  tx: Tx,
  news: RolloutNews,
  { id }: Rollout,
): Promise<string | undefined> {
  if (news === 'rollback_failed') return readCommonestRollbackError(tx.db, id);
  const [commonest] = WITH_ERROR.includes(news) ? await readFailures(tx.db, id) : [];
  return commonest?.error;
}
