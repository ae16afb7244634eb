import { z } from 'zod';
import { screen } from '../../commands/rollouts/screening.js';
import { FORWARD_STATES, type Rollout } from '../../domain/rollout/model.js';
import { waveKeys } from '../../domain/rollout/policy.js';
import { planWaves } from '../../domain/rollout/selection.js';
import type { Db } from '../../store/database.js';
import { readMembers } from '../../store/members.js';

export const forecastSchema = z
  .object({
    waves: z
      .array(z.object({ number: z.number(), agents: z.number() }))
      .describe('Those still to start, as they would fall if nobody came or went.'),
    atPromotion: z.number().describe('Members that no wave takes, and that promotion reaches.'),
  })
  .meta({ id: 'RolloutForecast' });

export type ForecastView = z.infer<typeof forecastSchema>;

export async function forecastOf(db: Db, rollout: Rollout): Promise<ForecastView> {
  if (!FORWARD_STATES.includes(rollout.state)) return { waves: [], atPromotion: 0 };
  const ahead = rollout.waves.filter(({ state }) =>
    ['pending', 'waiting_approval'].includes(state),
  );
  const specs = ahead.map(({ spec }) => spec);
  const members = await readMembers(db, rollout, waveKeys(specs));
  const others = members.filter(({ taken }) => !taken);
  const screening = await screen(db, rollout, others);

  const admissible = others.filter((member) => !screening.skipOf(member));
  const earlier = members.filter(({ taken }) => taken);
  const planned = planWaves(specs, admissible, { earlier });
  const waves = ahead.map(({ number }, index) => ({ number, agents: planned[index]?.agents ?? 0 }));
  const reached = others.filter((member) => screening.isReachedInTheEnd(member)).length;
  return { waves, atPromotion: waves.reduce((left, { agents }) => left - agents, reached) };
}
