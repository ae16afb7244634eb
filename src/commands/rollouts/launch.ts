import { forbidden, may, type Authority } from '../../domain/access/authority.js';
import { conflict } from '../../domain/errors.js';
import type { Fleet } from '../../domain/fleet/schema.js';
import { wavesOf, type Rollout } from '../../domain/rollout/model.js';
import { policyFrom, waveSpecsOf, type Policy } from '../../domain/rollout/policy.js';
import { weakensApproval, type Member } from '../../domain/rollout/selection.js';
import { findLiveRollout, saveRollout } from '../../store/rollouts.js';
import { nextNumber } from '../../store/sql.js';
import { overruleGit } from '../gitops/guard.js';
import { newId } from '../secrets.js';
import type { Tx } from '../transaction.js';
import { notify } from './news.js';
import { replace } from './replacement.js';
import { rolloutScope, startWorkflow } from './transitions.js';

// What starting a rollout takes, of a config or of a collector version.

const WAYS_OUT = {
  config: 'Let it end, roll it back, or supersede it with a deploy.',
  collector: 'Let it end, roll it back, or abandon it.',
};

/** Only a commit replaces a live rollout. For anyone else, one stands in the way. */
export async function rolloutToReplace(
  tx: Tx,
  fleet: Fleet,
  agentType: string,
  sort: Rollout['sort'],
): Promise<Rollout | null> {
  const live = await findLiveRollout(tx.db, fleet.name, agentType, sort);
  if (!live || tx.isFromGit) return live;
  throw conflict(
    'rollout_in_progress',
    `Rollout ${live.id} of fleet "${fleet.name}" is still ${live.state.replace('_', ' ')}.`,
    WAYS_OUT[sort],
  );
}

/** Returns the authority that this policy takes, which a reviewer then needs too. */
export function authorizePolicy(
  tx: Tx,
  fleet: Fleet,
  policy: Policy,
  members: Member[],
): Authority {
  const own = waveSpecsOf(policyFrom(fleet.rollout));
  if (!weakensApproval(own, waveSpecsOf(policy), members)) return 'operate';
  if (may(tx.actor, 'govern', fleet)) return 'govern';
  throw forbidden(
    `These waves lose or delay an approval that the policy of fleet "${fleet.name}" asks for.`,
    'Keep its approvals, or ask an owner of the fleet or an admin to start this rollout.',
  );
}

type Terms = 'fleet' | 'agentType' | 'sort' | 'version' | 'fromVersion' | 'upgrade' | 'policy';

/** `agents` is how many it is expected to reach. */
export async function launch(
  tx: Tx,
  terms: Pick<Rollout, Terms>,
  { agents, replaces }: { agents: number; replaces: Rollout | null },
): Promise<Rollout> {
  const { fleet, version, fromVersion, upgrade, policy } = terms;
  const rollout: Rollout = {
    ...terms,
    id: newId(tx.now),
    state: 'running',
    reason: 'Waiting for a worker to start the first wave.',
    pauseCause: null,
    epoch: 1,
    attempt: await nextNumber(tx.db, 'attempts'),
    wave: 1,
    waves: wavesOf(policy),
    requester: tx.actor.name,
    supersededBy: null,
    replacedBy: null,
    rollbackAttempt: null,
    rollbackAt: null,
    createdAt: tx.now,
    endedAt: null,
  };
  if (replaces) await replace(tx, replaces, rollout);
  else await saveRollout(tx.db, rollout);
  await overruleGit(tx, fleet, terms);
  tx.touch('fleets', [fleet]);
  tx.audit('rollout.start', rolloutScope(rollout), {
    before: { version: fromVersion },
    after: {
      version,
      policy,
      collector: upgrade?.settings,
      impact: upgrade?.impact,
      replaces: replaces?.id,
    },
  });
  startWorkflow(tx, rollout);
  await notify(tx, 'started', rollout, agents);
  return rollout;
}
