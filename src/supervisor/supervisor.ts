import { messageOf } from '../domain/errors.js';
import { OpampClient, type AgentState } from '../opamp/client.js';
import type { Package, RemoteConfig, RemoteConfigStatus } from '../opamp/messages.js';
import { AgentCapability } from '../opamp/protocol.js';
import { Agent } from './agent.js';
import { applyConfig } from './apply.js';
import { Binaries } from './binaries.js';
import { ConfigFolder } from './config/config-folder.js';
import type { Host } from './host.js';
import { installPackage } from './install.js';
import { Lane } from './lane.js';
import { Installs, type InstallContext } from './packages/installs.js';
import { stopOrphan } from './process/orphan.js';
import { Reporter } from './reporter.js';
import type { Settings } from './settings.js';
import { StateDirectory } from './state.js';
import { within } from '../system/within.js';

const CAPABILITIES =
  AgentCapability.AcceptsRemoteConfig |
  AgentCapability.ReportsRemoteConfig |
  AgentCapability.ReportsEffectiveConfig |
  AgentCapability.ReportsHealth |
  AgentCapability.ReportsHeartbeat |
  AgentCapability.AcceptsRestartCommand |
  AgentCapability.ReportsAvailableComponents;
const PACKAGE_CAPABILITIES =
  AgentCapability.AcceptsPackages | AgentCapability.ReportsPackageStatuses;

/** A first message that waits for the agent is complete, but a slow one must not hide the host. */
const FIRST_START_MS = 5000;

/** Joins one agent to the server. All that changes the agent takes its turn in one lane. */
export class Supervisor {
  private readonly lane = new Lane();
  private readonly agent: Agent;
  private readonly reporter: Reporter;
  private readonly client: OpampClient;
  private readonly installs: Installs;
  private waiting: RemoteConfig | undefined;
  private applying: RemoteConfig | undefined;

  private constructor(
    private readonly host: Host,
    uid: Buffer,
  ) {
    const { settings } = host;
    this.reporter = new Reporter(settings, uid);
    this.agent = new Agent(host, {
      onChange: () => this.report(),
      onRestartDue: () => void this.enqueue(() => this.agent.revive()),
    });
    this.installs = new Installs({
      install: (offered, context) => this.install(offered, context),
      report: (packageStatuses) => this.client.report({ packageStatuses }),
      version: () => this.agent.standing.build?.version,
    });
    this.client = new OpampClient({
      ...settings.connection,
      uid,
      capabilities: CAPABILITIES | (settings.acceptsPackages ? PACKAGE_CAPABILITIES : 0),
      onPackages: (offer) => this.installs.offer(offer),
      onRemoteConfig: (offer) => this.onOffer(offer),
      onRestart: () => void this.enqueue(() => this.restart()),
      onNewUid: (assigned) => this.onNewUid(assigned),
    });
  }

  /** Takes the state directory, and clears away what a killed run has left. */
  static async open(settings: Settings, signal: AbortSignal): Promise<Supervisor> {
    const state = await StateDirectory.open(settings.stateDir);
    try {
      const uid = await state.uid();
      const folder = await ConfigFolder.open(settings, state);
      const binaries = await Binaries.open(settings, state, signal);
      await stopOrphan(state, settings);
      await binaries.prune();
      return new Supervisor({ settings, state, folder, binaries, signal }, uid);
    } catch (error) {
      await state.close();
      throw error;
    }
  }

  async start(): Promise<void> {
    const { folder, signal } = this.host;
    const started = this.enqueue(() => this.agent.restart());
    await within(FIRST_START_MS, started);
    if (signal.aborted) return;
    const hash = folder.goodHash;
    this.report({ remoteConfigStatus: hash && { hash, status: 'applied', error: '' } });
    this.client.start();
  }

  /** It waits its turn, since a SIGHUP in the middle of a switch would load half of it. */
  forward(name: NodeJS.Signals): void {
    void this.enqueue(() => this.agent.signal(name));
  }

  /** Call it once the signal has aborted, which cuts short whatever is under way. */
  async close(): Promise<void> {
    const stopAgent = (): Promise<void> => this.agent.stop();
    // The goodbye does not wait for the agent, which may take long to drain its queues.
    await Promise.all([this.client.stop(), this.installs.stop(), this.lane.run(stopAgent)]);
    await this.host.state.close();
  }

  private onOffer(offer: RemoteConfig): void {
    // Over HTTP an offer is repeated until the server has heard of it.
    this.waiting = this.applying?.hash.equals(offer.hash) ? undefined : offer;
    void this.enqueue(() => this.applyLatest());
  }

  private async applyLatest(): Promise<void> {
    const { settings, signal } = this.host;
    const offer = this.waiting;
    if (!offer) return;
    const name = `config ${offer.hash.toString('hex').slice(0, 12)}`;
    const tell = (status: RemoteConfigStatus['status'], error = ''): void =>
      this.report({ remoteConfigStatus: { hash: offer.hash, status, error } });

    this.waiting = undefined;
    this.applying = offer;
    settings.log.step(`applying ${name}`);
    tell('applying');
    try {
      await applyConfig(this.host, this.agent, offer);
      settings.log.done(`applied ${name}`);
      tell('applied');
    } catch (error) {
      // A shutdown is no verdict on the config, and the server will offer it again.
      if (signal.aborted) return;
      settings.log.failed(`${name} failed: ${messageOf(error)}`);
      tell('failed', messageOf(error));
    } finally {
      this.applying = undefined;
    }
  }

  private async install(offered: Package, context: InstallContext): Promise<void> {
    const { log } = this.host.settings;
    log.step(`installing version ${offered.version}`);
    try {
      const inTurn = this.inTurn.bind(this);
      await installPackage(this.host, this.agent, offered, { ...context, inTurn });
      log.done(`version ${offered.version} is installed`);
    } catch (error) {
      log.failed(`version ${offered.version} is not installed: ${messageOf(error)}`);
      throw error;
    }
  }

  private async restart(): Promise<void> {
    this.host.settings.log.step('restarting the agent, as the server asks');
    // Announced, so that a rollout does not take the new start time for a crash.
    const starting = { ...this.agent.standing, condition: { kind: 'starting' } } as const;
    this.client.report(this.reporter.newsOf(starting));
    await this.agent.restart();
  }

  private onNewUid(uid: Buffer): void {
    const { state, settings } = this.host;
    this.reporter.uid = uid;
    this.report();
    state.saveUid(uid).catch((error) => {
      settings.log.warn(`The new instance uid could not be saved: ${messageOf(error)}`);
    });
  }

  private async enqueue(job: () => Promise<void>): Promise<void> {
    const { signal, settings } = this.host;
    await this.inTurn(job).catch((error) => {
      if (!signal.aborted) settings.log.failed(messageOf(error));
    });
  }

  /** Reports what the job has changed. Once the shutdown has begun, no job starts. */
  private inTurn<Result>(job: () => Promise<Result>): Promise<Result> {
    return this.lane.run(() => {
      this.host.signal.throwIfAborted();
      return job().finally(() => this.report());
    });
  }

  private report(more: AgentState = {}): void {
    const news = { ...this.reporter.newsOf(this.agent.standing), ...more };
    this.client.report(news);
  }
}
