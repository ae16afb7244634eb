import { specOf } from '../../domain/flag/schema.js';
import { fleetTag, type Fleet } from '../../domain/fleet/schema.js';
import { digestOf } from '../../domain/hash.js';
import { resolve } from '../../domain/offer/resolve.js';
import type { Fact } from '../../domain/proposal/reliance.js';
import { getAgent } from '../../store/agents.js';
import type { Db } from '../../store/database.js';
import { Agents } from '../../store/entities/agents.js';
import { Defaults, Flags, Fleets } from '../../store/entities/fleets.js';
import { readSurroundings } from '../../store/fleets.js';

/** Stored proposals hold these digests. Changing what one covers makes those stale. */
export async function digestOfFact(db: Db, fact: Fact): Promise<string> {
  return digestOf(await valueOf(db, fact));
}

const PARTS_OF_A_FLEET = {
  fleet: (fleet: Fleet) => fleet.createdAt.toISOString(),
  rules: (fleet: Fleet) => fleet.rules,
  policy: (fleet: Fleet) => fleet.rollout,
  collector: (fleet: Fleet) => fleet.collector,
  settings: (fleet: Fleet) => fleetTag({ ...fleet, rules: [] }),
};

async function valueOf(db: Db, fact: Fact): Promise<unknown> {
  switch (fact.of) {
    case 'default': {
      const served = await db.findOneBy(Defaults, { fleet: fact.fleet, agentType: fact.agentType });
      return served && [served.version, served.generation];
    }
    case 'flag': {
      const flag = await db.findOneBy(Flags, { fleet: fact.fleet, name: fact.flag });
      return flag && specOf(flag);
    }
    case 'flags': {
      const flags = await db.findBy(Flags, { fleet: fact.fleet, enabled: true });
      return Object.fromEntries(flags.map((flag) => [flag.name, specOf(flag)]));
    }
    case 'agent': {
      const agent = await db.findOneBy(Agents, { id: fact.agent });
      return agent && [agent.createdAt.toISOString(), agent.fleet, agent.givenName, agent.tags];
    }
    case 'offer':
      return desiredVersionOf(db, fact.agent);
    default: {
      const fleet = await db.findOneBy(Fleets, { name: fact.fleet });
      return fleet && PARTS_OF_A_FLEET[fact.of](fleet);
    }
  }
}

async function desiredVersionOf(db: Db, id: string): Promise<string | null | undefined> {
  if (!(await db.existsBy(Agents, { id }))) return undefined;
  const agent = await getAgent(db, id);
  const surroundings = await readSurroundings(db, [agent]);
  return resolve(agent, surroundings.planOf(agent), surroundings).desired?.version;
}
