import type { AgentView } from '../api/views/agent.js';
import type { DeploymentView, FleetView } from '../api/views/fleet.js';
import { counted } from '../domain/text.js';
import { path, type Api } from './client.js';
import { Failure } from './errors.js';
import { hint } from './hint.js';
import { failureLinesOf } from './rollout-display.js';
import { say } from './say.js';
import { StatusLine, watch } from './watch.js';

/** `excused`: it cannot confirm the version, so nobody waits for it. */
type Standing = 'confirmed' | 'waiting' | 'unhealthy' | 'failed' | 'excused';
type Tally = Record<Standing, AgentView[]>;

interface Delivery extends Pick<DeploymentView, 'fleet' | 'agentType' | 'version' | 'previous'> {
  /** The command that undoes it. By default, a deploy of `previous`. */
  wayBack?: string;
}

export const DEPLOY_TIMEOUT = '5m';

// A collector can crash just after it has confirmed, and look unhealthy while it comes up.
const CALM_MS = { allWell: 1000, someUnhealthy: 5000 };

export async function unhealthyMembersOf(api: Api, fleet: string): Promise<Set<string>> {
  const { items } = await api.list<AgentView>('/agents', { fleet, healthy: false });
  return new Set(items.map(({ id }) => id));
}

/** Returns once every member that can confirm the version has done so, and otherwise throws. */
export async function awaitDeployment(
  api: Api,
  deployment: Delivery,
  illBefore: Set<string>,
  timeout: AbortSignal,
): Promise<void> {
  const status = new StatusLine();
  const members = new Members(deployment, illBefore);
  let tally = members.tally([]);
  let latest = { summary: '', since: 0 };

  const hasSettled = await watch(status, timeout, async () => {
    tally = members.tally(await readMembers(api.until(timeout), deployment));
    const summary = summaryOf(tally);
    if (summary !== latest.summary) latest = { summary, since: performance.now() };
    status.show('deploy', summary);
    const calmMs = tally.unhealthy.length > 0 ? CALM_MS.someUnhealthy : CALM_MS.allWell;
    return tally.waiting.length === 0 && performance.now() - latest.since >= calmMs;
  });
  conclude(deployment, tally, hasSettled);
}

async function readMembers(api: Api, deployment: Delivery): Promise<AgentView[]> {
  const { fleet, agentType, version } = deployment;
  const { defaults } = await api.get<FleetView>(path`/fleets/${fleet}`);
  if (defaults[agentType] !== version) {
    throw new Failure(`Version ${defaults[agentType]} has since replaced ${version} in ${fleet}.`, [
      `see who changed it with "${hint(`audit list --fleet ${fleet} --limit 10`)}"`,
    ]);
  }
  const { items } = await api.list<AgentView>('/agents', { fleet });
  return items.filter(({ type }) => type === agentType);
}

class Members {
  /** These stay awaited if they drop off: the version may be why, or a gateway may be restarting. */
  private readonly seenOnline = new Set<string>();

  constructor(
    private readonly deployment: Delivery,
    private readonly illBefore: Set<string>,
  ) {}

  tally(agents: AgentView[]): Tally {
    const tally: Tally = { confirmed: [], waiting: [], unhealthy: [], failed: [], excused: [] };
    for (const agent of agents) {
      if (agent.online) this.seenOnline.add(agent.id);
      tally[this.standingOf(agent)].push(agent);
    }
    return tally;
  }

  private standingOf({ id, config, capabilities, healthy }: AgentView): Standing {
    if (config.desired !== this.deployment.version) return 'excused';
    if (config.status === 'degraded' || config.status === 'failed') return 'failed';
    if (!this.seenOnline.has(id) || !capabilities.includes('ReportsRemoteConfig')) return 'excused';
    if (config.status !== 'applied') return config.flapping ? 'failed' : 'waiting';
    return healthy === false && !this.illBefore.has(id) ? 'unhealthy' : 'confirmed';
  }
}

function summaryOf({ confirmed, waiting, unhealthy, failed }: Tally): string {
  const awaited = confirmed.length + waiting.length + unhealthy.length + failed.length;
  return [
    `${confirmed.length} of ${awaited} confirmed`,
    failed.length > 0 && `${failed.length} failed`,
    unhealthy.length > 0 && `${unhealthy.length} turned unhealthy`,
    waiting.length > 0 && `${waiting.length} yet to answer`,
  ]
    .filter(Boolean)
    .join(', ');
}

function conclude(deployment: Delivery, tally: Tally, hasSettled: boolean): void {
  const { fleet, version, previous, wayBack = `deploy ${fleet} ${previous}` } = deployment;
  const look = `look at the members with "${hint(`agents list --fleet ${fleet}`)}"`;
  const harmed = [...tally.failed, ...tally.unhealthy];
  if (harmed.length > 0) {
    const lines = [`Version ${version} in ${fleet}: ${summaryOf(tally)}.`, ...errorsOf(harmed)];
    const undo =
      previous && previous !== version
        ? `go back with "${hint(`${wayBack} --wait`)}"`
        : 'correct the config, and deploy that';
    throw new Failure(lines.join('\n'), [look, undo]);
  }
  const stays = 'The version stays the default, and agents still get it.';
  if (!hasSettled) throw new Failure(`Stopped waiting at ${summaryOf(tally)}. ${stays}`, [look]);
  if (tally.confirmed.length === 0) {
    throw new Failure(`No member of ${fleet} is online and able to confirm. ${stays}`, [look]);
  }
  say.done(`${counted(tally.confirmed.length, 'agent')} confirmed version ${version}`);
  if (tally.excused.length === 0) return;
  const others = counted(tally.excused.length, 'member');
  say.warn(`did not wait for ${others}: offline, read-only, unverifiable, flagged or in a rollout`);
}

function errorsOf(agents: AgentView[]): string[] {
  return failureLinesOf(
    agents.map(({ name, config, error }) => ({
      name,
      error: config.error ?? error ?? (config.flapping ? 'Flapping.' : 'Unhealthy.'),
    })),
  );
}
