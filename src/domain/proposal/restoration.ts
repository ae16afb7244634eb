import { gate } from '../build/gate.js';
import { choose, UNPINNED } from '../offer/choose.js';
import { fitFor, isReverted } from '../offer/plan.js';
import { resolve } from '../offer/resolve.js';
import type { Earlier, Place } from './model.js';
import type { Mover, Scene } from './placement.js';

// Compensation returns a target to where it would be had it stayed. Its fleet may have moved on.

export function earlierOf(agent: Mover, scene: Scene): Earlier {
  const { fleet, explicit, excluded, tenure, priorVersion, pin, pinVersion, pinUntil } = agent;
  const plan = scene.planOf(agent);
  const resolution = resolve(agent, plan, scene.known);
  const offer = resolution.kind === 'offer' ? resolution : undefined;
  return {
    place: { fleet, explicit, excluded, tenure, priorVersion, pin, pinVersion, pinUntil },
    wasOffered: offer !== undefined,
    wasHeld: resolution.hold !== undefined,
    untapped: offer?.desired.tap !== undefined && offer.content.tap === undefined,
    version: offer ? offer.content.version : agent.runningVersion,
    variant: choose({ ...agent, claim: null }, plan, scene.known).variant,
    defaultAttempt: plan?.defaults.get(agent.type)?.attempt ?? null,
    healthy: agent.healthy,
  };
}

/** The rollouts that completed in its fleet. One set the default if they share an attempt. */
export type Promotions = { attempt: number; allowUnknown: boolean }[];

/** A new default lifts its pin, unless a rollout brought that and the gate withholds it. */
export function placeToRestore(
  agent: Mover,
  { place, ...earlier }: Earlier,
  scene: Scene,
  promotions: Promotions,
): Place {
  const plan = scene.planOf(place);
  const served = plan?.defaults.get(agent.type);
  if (!plan || !served || served.attempt === earlier.defaultAttempt) return place;
  if (isReverted(served) && place.pinUntil !== null) return place;

  const promotion = promotions.find(({ attempt }) => attempt === served.attempt);
  const fit = fitFor(agent, plan, served.version, scene.known);
  // A pin would take it off its flag.
  if (!promotion || earlier.variant !== undefined || !gate(fit, promotion.allowUnknown)) {
    return { ...place, ...UNPINNED };
  }
  const pinUntil = promotion.allowUnknown ? 'not_missing' : 'supported';
  return { ...place, ...pinTo(earlier.version), pinUntil };
}

export function pinTo(version: string | null): Pick<Place, 'pin' | 'pinVersion' | 'pinUntil'> {
  return { pin: version === null ? 'local' : 'version', pinVersion: version, pinUntil: null };
}

/** Its earlier version, unless somebody has since withdrawn that flag or reverted that default. */
export function versionToRestore(agent: Mover, earlier: Earlier, scene: Scene): string | null {
  const { variant, version, place, defaultAttempt } = earlier;
  const plan = scene.planOf(place);
  const served = plan?.defaults.get(agent.type);
  if (!plan || !served) return version;
  const isWithdrawn =
    variant === undefined
      ? served.attempt !== defaultAttempt && isReverted(served) && place.pinUntil === null
      : !plan.variants.some((each) => each.key === variant && each.version === version);
  return isWithdrawn ? served.version : version;
}
