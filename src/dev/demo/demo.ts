import { setTimeout as delay } from 'node:timers/promises';
import type { FleetView } from '../../api/views/fleet.js';
import type { TrackerView } from '../../api/views/release.js';
import type { RolloutView } from '../../api/views/rollout.js';
import type { ConfigView, VersionSummaryView } from '../../api/views/version.js';
import { conflict } from '../../domain/errors.js';
import type { ConnectionOptions } from '../../opamp/client.js';
import type { SimulatedAgent, SimulatedBridge } from '../simulation/index.js';
import { bridgeOf, collectorsOf, DEMO_FLEETS, EDGE, type DemoFleet } from './cast.js';
import { BASELINE, CHANGE, type DemoConfig } from './configs.js';

/** The demo does nothing that a user of the public API could not. */
interface PublicApi {
  get<Answer>(path: string): Promise<Answer>;
  list<Item>(path: string): Promise<{ items: Item[] }>;
  post<Answer>(path: string, body: object): Promise<Answer>;
}

const CONFIG_NAME = 'main';
const REASON = 'Set up by "tidegate dev --demo".';
const POLICY = {
  waves: [{ size: 'canary', soak: '1s' }, { size: '25%', approval: true }, { size: '60%' }],
  soak: '3s',
};
const POLL_MS = 200;
const PATIENCE_MS = 90_000;

/** Simulated fleets, one of them with a rollout that waits for approval. */
export class Demo {
  private readonly edge: SimulatedAgent[];
  private readonly peers: (SimulatedAgent | SimulatedBridge)[];

  constructor(
    private readonly api: PublicApi,
    connection: ConnectionOptions,
    private readonly signal: AbortSignal,
  ) {
    // A killed gateway is back within seconds, and so should its agents be.
    const eager = { ...connection, backoff: { initialMs: 500, maxMs: 3000 } };
    const others = DEMO_FLEETS.filter((fleet) => fleet !== EDGE);
    this.edge = collectorsOf(EDGE, eager);
    this.peers = [
      ...this.edge,
      ...others.flatMap((fleet) => collectorsOf(fleet, eager)),
      bridgeOf(eager),
    ];
  }

  get size(): number {
    return this.peers.length;
  }

  async start(): Promise<RolloutView> {
    for (const fleet of DEMO_FLEETS) await this.prepare(fleet);
    this.signal.throwIfAborted();
    await Promise.all(this.peers.map((peer) => peer.start()));
    await this.until(`the agents of ${EDGE.name} to apply their config`, () => this.isSettled());

    const version = await this.versionOf(EDGE, CHANGE);
    const request = { fleet: EDGE.name, version, policy: POLICY, reason: REASON };
    let rollout = await this.api.post<RolloutView>('/rollouts', request);
    await this.until(`rollout ${rollout.id} to ask for approval`, async () => {
      rollout = await this.api.get<RolloutView>(`/rollouts/${rollout.id}`);
      return rollout.state === 'waiting_approval';
    });
    await this.awaitReleases();
    return rollout;
  }

  async stop(): Promise<void> {
    await Promise.all(this.peers.map((peer) => peer.stop()));
  }

  private async prepare(fleet: DemoFleet): Promise<void> {
    const { items } = await this.api.list<FleetView>('/fleets');
    const existing = items.find(({ name }) => name === fleet.name);
    if (!existing) {
      const rules = [{ match: { 'host.name': `${fleet.hosts}-*`, 'tidegate.simulated': 'true' } }];
      await this.api.post('/fleets', { name: fleet.name, rules, rollout: POLICY, reason: REASON });
    }
    // The deploy also ends the last run's rollout, so that each run starts from the same scene.
    if (fleet !== EDGE && existing?.defaults.otelcol) return;
    const version = await this.versionOf(fleet, BASELINE);
    await this.api.post(`/fleets/${fleet.name}/actions/deploy`, { version, reason: REASON });
  }

  private async versionOf(fleet: DemoFleet, config: DemoConfig): Promise<string> {
    const configs = await this.api.list<ConfigView>(`/fleets/${fleet.name}/configs`);
    const path = `/fleets/${fleet.name}/configs/${CONFIG_NAME}/versions`;
    if (configs.items.some(({ name }) => name === CONFIG_NAME)) {
      const { items } = await this.api.list<VersionSummaryView>(path);
      const saved = items.findLast(({ message }) => message === config.message);
      if (saved) return saved.id;
    }
    return (await this.api.post<VersionSummaryView>(path, { ...config, reason: REASON })).id;
  }

  /** The welcome points to them. A refresh waits for the poll, and a failed one stops nothing. */
  private async awaitReleases(): Promise<void> {
    const { state } = await this.api.get<TrackerView>('/releases/status');
    if (state === 'pending') await this.api.post('/releases/actions/refresh', { reason: REASON });
  }

  private async isSettled(): Promise<boolean> {
    // Until they report, the API still shows what the agents ran in the last run.
    if (this.edge.some((agent) => agent.running !== BASELINE.body)) return false;
    const { stats } = await this.api.get<FleetView>(`/fleets/${EDGE.name}`);
    return stats.inSync >= EDGE.size && stats.healthy >= EDGE.size;
  }

  private async until(what: string, condition: () => Promise<boolean>): Promise<void> {
    const deadline = performance.now() + PATIENCE_MS;
    while (!(await condition())) {
      if (performance.now() > deadline) {
        throw conflict(
          'demo_stalled',
          `The demo waited ${PATIENCE_MS / 1000} s for ${what}.`,
          'If its fleets were changed by hand, delete the data directory and start again.',
        );
      }
      await delay(POLL_MS, undefined, { signal: this.signal });
    }
  }
}
