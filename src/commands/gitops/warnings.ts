import { isGroup } from '../../domain/access/owners.js';
import type { Finding } from '../../domain/config/finding.js';
import { partOf, placeIn } from '../../domain/gitops/model.js';
import type { DeclaredFleet, GitLink, Wish } from '../../domain/gitops/model.js';
import type { FleetPlan } from '../../domain/offer/plan.js';
import { Flags, Fleets } from '../../store/entities/fleets.js';
import { readPlans } from '../../store/fleets.js';
import { readLinks } from '../../store/gitops.js';
import type { Tx } from '../transaction.js';
import { standingOf } from './wishes.js';

/** A finding, with the part of the fleet's spec that it is about. */
type Remark = Pick<Finding, 'code' | 'message'> & { part: string };

/** Says where the fleets are not what Git declares, and why. */
export async function warningsOnFleets(
  tx: Tx,
  fleets: DeclaredFleet[],
  users: Set<string>,
): Promise<Finding[]> {
  const links = await readLinks(tx.db);
  const plans = await readPlans(tx.db);
  const stored = await tx.db.find(Fleets, { select: { name: true, collector: true } });
  const targets = new Map(stored.map(({ name, collector }) => [name, collector.version]));
  const disabled = await tx.db.find(Flags, {
    select: { fleet: true, name: true },
    where: { enabled: false },
  });

  const warnings = [...links.values()].filter(({ orphaned }) => orphaned).map(onOrphan);
  for (const fleet of fleets) {
    const [link, plan] = [links.get(fleet.name), plans.get(fleet.name)];
    if (!link || !plan) continue;
    const remarks = [
      ...onOwners(fleet, users),
      ...onUnnamedDefaults(fleet, plan),
      ...onFlags(link, disabled),
      ...onTap(link),
    ];
    for (const wish of link.wishes) {
      const served =
        wish.sort === 'config'
          ? plan.defaults.get(wish.agentType)?.version
          : targets.get(fleet.name);
      if (served !== wish.version) remarks.push(...(await onWish(tx, fleet.name, wish)));
    }
    warnings.push(...remarks.map(({ part, ...rest }) => ({ ...rest, ...placeIn(fleet, part) })));
  }
  return warnings;
}

function onOrphan({ fleet, file }: GitLink): Finding {
  const message =
    `Fleet "${fleet}" is orphaned: it was in ${file}, and goes on serving. ` +
    `Restore its file, delete the fleet, or keep it with "tidegate gitops detach ${fleet}".`;
  return { code: 'orphaned', message };
}

function onOwners({ name, owners }: DeclaredFleet, users: Set<string>): Remark[] {
  return owners
    .filter((owner) => !isGroup(owner) && !users.has(owner))
    .map((owner) => ({
      code: 'unknown_user',
      message: `Owner "${owner}" of fleet "${name}" is not a user, and is left out. Create that user, or remove the name.`,
      part: 'owners',
    }));
}

function onUnnamedDefaults({ name, defaults }: DeclaredFleet, plan: FleetPlan): Remark[] {
  return [...plan.defaults.keys()]
    .filter((agentType) => !Object.hasOwn(defaults, agentType))
    .map((agentType) => ({
      code: 'default_not_in_git',
      message: `Fleet "${name}" goes on serving its last ${agentType} default, which Git does not name. Name one under spec.defaults.`,
      part: 'defaults',
    }));
}

function onFlags({ fleet, flags }: GitLink, disabled: { fleet: string; name: string }[]): Remark[] {
  const isOff = (name: string): boolean =>
    disabled.some((flag) => flag.fleet === fleet && flag.name === name);
  return flags
    .filter(({ name, enabled }) => enabled && isOff(name))
    .map(({ name }) => ({
      code: 'flag_disabled',
      message: `Someone disabled flag "${name}" of fleet "${fleet}". It stays off until it changes in Git, or someone enables it.`,
      part: `flags.${name}`,
    }));
}

function onTap({ fleet, tapWaits }: GitLink): Remark[] {
  const message = `The export tap of fleet "${fleet}" changes once its live rollout has ended.`;
  return tapWaits ? [{ code: 'tap_waiting', message, part: 'exportTap' }] : [];
}

async function onWish(tx: Tx, fleet: string, wish: Wish): Promise<Remark[]> {
  const { served, isServed, isUnderWay } = await standingOf(tx, fleet, wish);
  if (isServed || isUnderWay) return [];
  const { sort, agentType, version, waitsFor } = wish;
  const part = partOf(wish);
  if (waitsFor !== null) {
    return [{ code: 'rollout_waiting', message: `${waitsFor} Each sync tries again.`, part }];
  }
  const message =
    sort === 'collector'
      ? `The target of fleet "${fleet}" is ${served ?? 'not set'}, not collector ${version}: ` +
        'someone chose another, or the upgrade did not complete. That holds until this value changes.'
      : `Fleet "${fleet}" does not serve this ${agentType} default: it was rolled back, reverted ` +
        `or overruled. It is not tried again until it changes, or someone rolls out version ${version}.`;
  return [{ code: 'not_served', message, part }];
}
