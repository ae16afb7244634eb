import { expect } from 'vitest';
import { labelOf, offersOf } from './configs.js';
import { eventually } from './until.js';

/** Options for an agent that `ring(name)` selects, so that a test knows who goes when. */
export const inRing = (name, options = {}) => ({ ...options, attributes: { ring: name } });

export const ring = (name, spec = {}) => ({ match: { ring: name }, ...spec });

/** Says what agents make of a config, by its label. They apply all others. */
export function aScript(outcomes) {
  const behaviour = (files) => outcomes[labelOf(files[0].body.toString())] ?? 'apply';
  return {
    outcomes,
    behaviour,
    /** Lets an agent that hangs on its last offer come to an outcome. */
    finish(agent, outcome = 'apply') {
      const offer = agent.offers.at(-1);
      const label = labelOf(offer.text);
      const scripted = outcomes[label];
      outcomes[label] = outcome;
      agent.onOffer(offer);
      outcomes[label] = scripted;
    },
  };
}

/** Waits until the agent has been offered exactly these configs. */
export function hasBeenOffered(agent, labels) {
  return eventually(() => expect(offersOf(agent)).toEqual(labels));
}

/** Waits until the rollout lists the agent with this state, or with these fields. */
export function targetReaches(rollout, agent, expected) {
  const fields = typeof expected === 'string' ? { state: expected } : expected;
  return eventually(async () => {
    const targets = await rollout.targets();
    expect(targets.find((target) => target.agent === agent.id)).toMatchObject(fields);
  });
}

/** Oldest first. */
export async function auditTrail(api, rollout) {
  const { items } = await api.get(`/audit?subject=rollout/${rollout.id}&limit=1000`);
  return items.toReversed();
}

export const successesByWave = ({ waves }) => waves.map(({ counts }) => counts.succeeded);
