import type { AgentView } from '../api/views/agent.js';
import { UUID_SHAPE } from '../domain/agent/id.js';
import { groupBy } from '../domain/collections.js';
import { path, type Api } from './client.js';
import { Failure, Misuse } from './errors.js';
import { hint } from './hint.js';
import { agentIdOf, selectorOfNames } from './lookup.js';

/** For more, reading all the candidates is quicker, and keeps the URL short. */
const MOST_NAMES_IN_A_SELECTOR = 10;

/** The ids of the named or matching agents, among `fleet`'s members or else the available ones. */
export async function chooseAgents(
  api: Api,
  fleet: string | null,
  named: string[],
  match?: string,
): Promise<string[]> {
  if (named.length > 0 === (match !== undefined)) {
    throw new Misuse('Give either agents, by name or id, or --match.');
  }
  return match === undefined ? idsOfNamed(api, fleet, named) : idsOfMatching(api, fleet, match);
}

export async function idsOfNamed(
  api: Api,
  fleet: string | null,
  named: string[],
): Promise<string[]> {
  const names = named.filter((each) => !UUID_SHAPE.test(each));
  const match = names.length > MOST_NAMES_IN_A_SELECTOR ? undefined : selectorOfNames(names);
  const candidates = names.length > 0 ? await readCandidates(api, fleet, match) : [];
  const byName = groupBy(candidates, ({ name }) => name);

  const ids = [];
  for (const each of named) {
    const [only, namesake] = byName.get(each) ?? [];
    // Looking further says what is wrong with the name, or lets the server say where its agent is.
    ids.push(only && !namesake ? only.id : await agentIdOf(api, each));
  }
  return ids;
}

async function idsOfMatching(api: Api, fleet: string | null, match: string): Promise<string[]> {
  // It would match them all, and is more likely a shell variable that was not set.
  if (match.trim() === '') throw new Misuse("--match is empty. For all agents, write 'name=*'.");
  const agents = await readCandidates(api, fleet, match);
  if (agents.length > 0) {
    return agents.sort((a, b) => a.name.localeCompare(b.name)).map(({ id }) => id);
  }
  // If it is the fleet that is missing, the server says so here.
  if (fleet !== null) await api.get(path`/fleets/${fleet}`);
  const [among, flag] =
    fleet === null
      ? ['available agent', '--available']
      : [`member of ${fleet}`, `--fleet ${fleet}`];
  throw new Failure(`No ${among} matches ${match}.`, [
    `list them with "${hint(`agents list ${flag}`)}"`,
  ]);
}

async function readCandidates(
  api: Api,
  fleet: string | null,
  match?: string,
): Promise<AgentView[]> {
  const scope = fleet === null ? { available: true } : { fleet };
  return (await api.list<AgentView>('/agents', { ...scope, match })).items;
}
