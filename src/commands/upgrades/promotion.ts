import { describeCounts, totalsOf } from '../../domain/rollout/judge-wave.js';
import { counted } from '../../domain/text.js';
import type { UpgradeRollout } from '../../domain/upgrade/model.js';
import { releaseOf } from '../../domain/upgrade/screening.js';
import { Fleets } from '../../store/entities/fleets.js';
import { readMembers } from '../../store/members.js';
import { readTallies } from '../../store/targets.js';
import { listLeftOut } from '../rollouts/admission.js';
import type { StepContext } from '../rollouts/step.js';
import { end } from '../rollouts/transitions.js';
import { screenHosts } from './screening.js';
import { dropUnwantedOrders } from './target.js';

const LATE = 'It was offline or not yet a member when the waves started, and keeps its version.';

/** Makes the version the fleet's target. Unlike a new default, that changes no agent. */
export async function promoteUpgrade(context: StepContext, rollout: UpgradeRollout): Promise<void> {
  const { tx, fleet } = context;
  const { version } = rollout;
  const members = await readMembers(tx.db, rollout, []);
  const screening = await screenHosts(tx.db, rollout, members);
  await listLeftOut(context, members, screening, LATE);
  const collector = { ...fleet.collector, version };
  await tx.db.update(Fleets, { name: fleet.name }, { collector });
  await dropUnwantedOrders(tx, fleet, collector);

  const totals = totalsOf(await readTallies(tx.db, rollout.id));
  const outcome = `Collector ${version} is the fleet's target: ${describeCounts(totals)}.`;
  const behind = screening.hosts.filter(
    (host) => host.kind === 'collector' && releaseOf(host) !== version,
  ).length;
  const rest = ` Still on another version: ${counted(behind, 'collector')}.`;
  await end(tx, rollout, 'completed', behind > 0 ? outcome + rest : outcome);
}
