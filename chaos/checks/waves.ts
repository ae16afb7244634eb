import { clockOf } from '../say.js';

/** Gateways time a soak by their estimate of the database's clock. */
const CLOCK_SLACK_MS = 1000;

/** Holds the time at which each agent first got each version against all that had to come first. */
export function checkWaves(record) {
  const { agents, versions, deploys, rollouts, moves } = record;
  const fleets = new Map(versions.map(({ label, fleet }) => [label, fleet]));
  const conditionsByLabel = new Map([
    ...deploys.map(({ label, sentAt }) => [label, () => [{ what: 'its deploy', at: sentAt }]]),
    ...rollouts.map((rollout) => [rollout.label, conditionsOfRollout(rollout, record)]),
  ]);

  function conditionsOf(agent, label) {
    const conditions = conditionsByLabel.get(label)?.(agent) ?? [{ what: 'a deploy or rollout' }];
    const fleet = fleets.get(label);
    if (fleet === agent.home) return conditions;
    const move = moves.find(({ to, agents }) => to === fleet && agents.includes(agent.id));
    return [...conditions, { what: 'the approval of its move', at: move?.approvedAt }];
  }

  const early = agents.flatMap((agent) =>
    [...new Set(agent.offers.map(({ label }) => label))].flatMap((label) => {
      const gotAt = firstOfferOf(agent, label);
      const unmet = conditionsOf(agent, label).filter(({ at = Infinity }) => gotAt < at);
      return unmet.map(({ what, at = Infinity }) => {
        const when = at === Infinity ? 'which never came' : `at ${clockOf(at)}`;
        return `${agent.name} got ${label} at ${clockOf(gotAt)}, before ${what}, ${when}.`;
      });
    }),
  );
  return [...early, ...rollouts.flatMap((rollout) => checkPause(rollout, record))];
}

/** Returns what has to come before an agent may get the version. Without `at`, it never came. */
function conditionsOfRollout(rollout, { agents, stored }) {
  const targets = stored.rollouts[rollout.id]?.targets ?? [];
  const admitted = targets.filter(({ state }) => state !== 'skipped');
  const waves = new Map(admitted.map(({ agent, wave }) => [agent, wave]));
  const starts = eventsOf(rollout, 'rollout.wave_started', stored);
  const [promotion] = eventsOf(rollout, 'rollout.completed', stored);
  const soaks = starts.map(({ wave }) => {
    const members = agents.filter(({ id }) => waves.get(id) === wave);
    const lastAt = Math.max(...members.map((member) => firstOfferOf(member, rollout.label)));
    const at = lastAt + rollout.soakMs - CLOCK_SLACK_MS;
    return { wave, what: `the end of wave ${wave}'s soak`, at };
  });

  return ({ id, ring }) => {
    // One that no wave took comes after all of them. No wave may take one ahead of its ring.
    const wave = Math.max(ring, waves.get(id) ?? Infinity);
    const start = starts.find((event) => event.wave === wave);
    const conditions = soaks.filter((soak) => soak.wave < wave);
    if (wave === Infinity) conditions.push({ what: 'the promotion', at: promotion?.at });
    else conditions.push({ what: `the start of wave ${wave}`, at: start?.at });
    if (wave >= rollout.gate) conditions.push({ what: 'the approval', at: rollout.approvedAt });
    if (wave > 1 && rollout.isBad) conditions.push({ what: 'a healthy first wave' });
    return conditions;
  };
}

function checkPause(rollout, { stored }) {
  const { label, pause } = rollout;
  return eventsOf(rollout, 'rollout.wave_started', stored)
    .filter(({ at }) => pause && at > pause.from && at < pause.to)
    .map(({ wave, at }) => `Wave ${wave} of ${label} started at ${clockOf(at)}, during a pause.`);
}

function eventsOf({ id }, action, { audit }) {
  return audit
    .filter((event) => event.subject === `rollout/${id}` && event.action === action)
    .map(({ time, after }) => ({ wave: after.wave, at: Date.parse(time) }));
}

function firstOfferOf({ offers }, label) {
  return offers.find((offer) => offer.label === label)?.at ?? Infinity;
}
