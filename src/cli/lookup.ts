// People name things by what they remember. The API takes ids.
import type { AgentView } from '../api/views/agent.js';
import type { ProposalView } from '../api/views/proposal.js';
import type { RolloutView } from '../api/views/rollout.js';
import type { ConfigView } from '../api/views/version.js';
import { UUID_SHAPE } from '../domain/agent/id.js';
import { nearest } from '../domain/nearest.js';
import { path, type Api } from './client.js';
import { Failure, Misuse } from './errors.js';
import { hint } from './hint.js';

const ULID = /^[0-7][0-9A-HJKMNP-TV-Z]{25}$/;
const NAMESAKES_SHOWN = 10;

export function selectorOfNames(names: string[]): string {
  // A backslash makes a selector take the next character as it is.
  return `name=${names.map((name) => name.replace(/[\\*?,|=~\s]/g, '\\$&')).join('|')}`;
}

export async function agentIdOf(api: Api, idOrName: string): Promise<string> {
  if (UUID_SHAPE.test(idOrName)) return idOrName.toLowerCase();
  const match = selectorOfNames([idOrName]);
  const { items, total } = await api.list<AgentView>('/agents', { match }, NAMESAKES_SHOWN);
  const [first] = items;
  if (!first) {
    const next = `list the agents with "${hint('agents list')}"`;
    throw new Failure(`There is no agent with the name or id "${idOrName}".`, [next]);
  }
  if (total === 1) return first.id;
  const lines = items.map(({ id, online }) => `${id} (${online ? 'online' : 'offline'})`);
  throw new Failure([`${total} agents are named "${idOrName}":`, ...lines].join('\n'), [
    'name the one you mean by its id',
  ]);
}

/** A name stands for the latest version of that config, else of that bundle: `bundle/NAME` if both. */
export async function versionIdOf(api: Api, fleet: string, idOrName: string): Promise<string> {
  if (ULID.test(idOrName)) return idOrName;
  const name = idOrName.replace(/^bundle\//, '');
  const kinds = name === idOrName ? ['config', 'bundle'] : ['bundle'];
  for (const kind of kinds) {
    const found = await api.find<ConfigView>(path`/fleets/${fleet}/${kind}s/${name}`);
    if (found) return found.current;
  }
  // If it is the fleet that is missing, the server says so here.
  const pages = await Promise.all(
    kinds.map((kind) => api.list<ConfigView>(path`/fleets/${fleet}/${kind}s`)),
  );
  const names = pages.flatMap(({ items }) => items.map((each) => each.name));
  const meant = nearest(name, names);
  const problem = `Fleet "${fleet}" has no ${kinds.join(' or ')} "${name}".`;
  if (meant) throw new Failure(`${problem} Did you mean "${meant}"?`);
  const next = kinds.map((kind) => `list its ${kind}s with "${hint(`${kind}s list ${fleet}`)}"`);
  throw new Failure(problem, next);
}

/** For commands that take either a version's id, or a fleet and a config. */
export function versionIdFrom(
  api: Api,
  first: string,
  config: string | undefined,
): Promise<string> {
  if (config !== undefined) return versionIdOf(api, first, config);
  if (ULID.test(first)) return Promise.resolve(first);
  throw new Misuse(`"${first}" is no version id. Give one, or a fleet and a config's name.`);
}

/** A fleet's name stands for its live rollout, or else its latest. */
export async function findRollout(api: Api, idOrFleet: string): Promise<RolloutView> {
  if (ULID.test(idOrFleet)) return api.get(path`/rollouts/${idOrFleet}`);
  const live = await api.list<RolloutView>('/rollouts', { fleet: idOrFleet, live: true });
  if (live.total > 1) {
    const next = live.items.map(
      ({ id, agentType, sort }) =>
        `for the ${sort === 'config' ? `${agentType} config` : 'upgrade'}, name it as ${id}`,
    );
    throw new Failure(`Fleet "${idOrFleet}" has ${live.total} live rollouts.`, next);
  }
  const { items } =
    live.total > 0 ? live : await api.list<RolloutView>('/rollouts', { fleet: idOrFleet }, 1);
  if (items[0]) return items[0];
  throw new Failure(`"${idOrFleet}" is neither a rollout's id nor a fleet that has had one.`, [
    `list the rollouts with "${hint('rollouts list')}"`,
  ]);
}

export function getProposal(api: Api, id: string): Promise<ProposalView> {
  return api.get(path`/proposals/${id}`);
}

/** A token's name will do while only one token that is not revoked has it. */
export async function tokenIdOf(api: Api, collection: string, idOrName: string): Promise<string> {
  if (ULID.test(idOrName)) return idOrName;
  type Token = { id: string; name: string; revokedAt: string | null };
  const { items } = await api.list<Token>(collection);
  const named = items.filter(({ name, revokedAt }) => name === idOrName && revokedAt === null);
  if (named.length <= 1) return named[0]?.id ?? idOrName;
  throw new Failure(`${named.length} tokens are named "${idOrName}".`, [
    `name the one you mean by its id: ${named.map(({ id }) => id).join(', ')}`,
  ]);
}
