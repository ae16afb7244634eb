import { specOf } from '../../domain/flag/schema.js';
import { fleetTag, type Fleet } from '../../domain/fleet/schema.js';
import { digestOf } from '../../domain/hash.js';
import { resolve } from '../../domain/offer/resolve.js';
import type { ClusterFacts } from '../../domain/operator/model.js';
import { storedVersionsOf } from '../../domain/operator/plan/blockers.js';
import type { Fact } from '../../domain/proposal/reliance.js';
import { getAgent } from '../../store/agents.js';
import { readFacts } from '../../store/clusters.js';
import type { Db } from '../../store/database.js';
import { Agents } from '../../store/entities/agents.js';
import { Defaults, Flags, Fleets } from '../../store/entities/fleets.js';
import { Clusters, type ClusterRow } from '../../store/entities/operators.js';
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

const PARTS_OF_A_CLUSTER: Record<
  Extract<Fact, { cluster: string }>['of'],
  (facts: ClusterFacts, cluster: ClusterRow) => unknown
> = {
  cluster: (_facts, { createdAt }) => createdAt.toISOString(),
  installs: ({ installs }) =>
    installs.map((each) => [each.package, each.namespace, each.version, each.state]),
  stored: (facts) =>
    facts.installs.flatMap(({ provides }) =>
      provides.map(({ crd }) => storedVersionsOf(facts, crd)),
    ),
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
    case 'cluster':
    case 'installs':
    case 'stored': {
      const cluster = await db.findOneBy(Clusters, { name: fact.cluster });
      return cluster && PARTS_OF_A_CLUSTER[fact.of](await readFacts(db, cluster), cluster);
    }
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
