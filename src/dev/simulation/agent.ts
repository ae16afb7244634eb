import { messageOf } from '../../domain/errors.js';
import type { AgentState } from '../../opamp/client.js';
import type { AgentDescription, Health, PackageOffer } from '../../opamp/messages.js';
import type { RemoteConfigStatus } from '../../opamp/messages.js';
import { AgentCapability } from '../../opamp/protocol.js';
import { newUid } from '../../opamp/uid.js';
import { type Behaviour, CRASH_ERROR, followComments, type Outcome } from './behaviour.js';
import { type Build, BUILDS, type ComponentTypes, inventoryOf } from './builds.js';
import { type CollectorConfig, localConfig, offeredConfig } from './collector-config.js';
import type { ReceivedOffer } from './offers.js';
import { type InstallOutcome, PACKAGE_CAPABILITIES, statusesOf } from './packages.js';
import { healthOf, nowInNanoseconds, type PeerOptions, SimulatedPeer } from './peer.js';

/** The upstream supervisor's, once everything that Tidegate uses is switched on. */
export const SUPERVISOR_CAPABILITIES =
  AgentCapability.ReportsStatus |
  AgentCapability.AcceptsRemoteConfig |
  AgentCapability.ReportsEffectiveConfig |
  AgentCapability.ReportsOwnMetrics |
  AgentCapability.AcceptsRestartCommand |
  AgentCapability.ReportsHealth |
  AgentCapability.ReportsRemoteConfig |
  AgentCapability.ReportsHeartbeat |
  AgentCapability.ReportsAvailableComponents;

export interface SimulatedAgentOptions extends PeerOptions {
  hostName?: string;
  build?: Build;
  /** In place of the build's own. */
  components?: ComponentTypes;
  /** What it runs before any offer, and after one with nothing but empty bodies. */
  localConfig?: string;
  behaviour?: Behaviour;
  /** From APPLYING to APPLIED. The collector is down for the first half. */
  applyDelayMs?: number;
  /** Answers an offer with a single message: APPLIED, healthy and restarted. */
  applyAtOnce?: boolean;
  /** How long a crashing collector lasts after APPLIED, and each half of a crash loop. */
  crashDelayMs?: number;
  /** With this it accepts packages, as Tidegate's own supervisor does. */
  installs?: (version: string) => InstallOutcome;
}

const DEFAULT_APPLY_DELAY_MS = 20;
const DEFAULT_CRASH_DELAY_MS = 100;

/** A collector under the upstream supervisor, as a server sees it. No process runs. */
export class SimulatedAgent extends SimulatedPeer {
  readonly hostName: string;
  /** Of the collector, for whatever reason: a config, a command, a new uid or a crash loop. */
  restarts = 0;

  private readonly build: Build;
  private readonly local: CollectorConfig;
  private config: CollectorConfig;
  /** What becomes of the collector each time it comes up on `config`. */
  private fate: Outcome = 'apply';
  private status: RemoteConfigStatus | undefined;
  /** The hash to confirm when the collector has come up. */
  private unconfirmed: Buffer | undefined;
  private illness: string | undefined;
  private startTime = 0n;
  private nextStep: NodeJS.Timeout | undefined;

  constructor(private readonly options: SimulatedAgentOptions) {
    const capabilities = SUPERVISOR_CAPABILITIES | (options.installs ? PACKAGE_CAPABILITIES : 0);
    super(options, { uid: newUid(), capabilities });
    const { build = BUILDS.contrib, components } = options;
    this.hostName = options.hostName ?? `sim-${this.id.slice(-8)}`;
    this.build = components ? { ...build, components } : build;
    this.local = localConfig(options.localConfig);
    this.config = this.local;
  }

  /** The text of the config that the collector was last started on. */
  get running(): string {
    return this.config.text;
  }

  /** An illness set here is the host's: it outlasts configs and restarts, until it is unset. */
  setHealth(healthy: boolean, error = 'The simulated collector is unwell'): void {
    this.illness = healthy ? undefined : error;
    this.report({ health: this.runningHealth() });
  }

  restartCollector(): void {
    this.restarts++;
    this.report({ health: healthOf({ healthy: false, status: 'StatusStopping' }) });
    this.after(this.halfApplyDelayMs, () => {
      this.report(this.comeUp());
      this.after(this.halfApplyDelayMs, () => this.settle());
    });
  }

  /** Restarts on another binary, as after an upgrade by hand. */
  upgrade(version: string): void {
    this.restarts++;
    this.setAttributes({ 'service.version': version });
    this.report(this.comeUp());
  }

  protected override onPackages(offer: PackageOffer): void {
    const version = offer.packages[0]?.version ?? '';
    const outcome = this.options.installs?.(version) ?? 'install';
    if (outcome === 'install') this.upgrade(version);
    const packageStatuses =
      typeof outcome === 'object'
        ? statusesOf(offer, 'failed', outcome.fail)
        : statusesOf(offer, outcome === 'hang' ? 'downloading' : 'installed');
    this.report({ packageStatuses });
  }

  protected describe(): AgentDescription {
    return {
      identifying: {
        'service.name': this.build.name,
        'service.version': this.build.version,
        'service.instance.id': this.id,
      },
      nonIdentifying: { 'host.name': this.hostName, 'host.arch': 'amd64', 'os.type': 'linux' },
    };
  }

  protected onStart(): AgentState {
    if (this.unconfirmed || this.fate !== 'apply') {
      this.after(this.halfApplyDelayMs, () => this.settle());
    }
    return {
      ...this.comeUp(),
      remoteConfigStatus: this.status,
      availableComponents: inventoryOf(this.build),
    };
  }

  protected override onStop(): void {
    clearTimeout(this.nextStep);
    this.report({ health: healthOf({ healthy: false, lastError: 'Supervisor is shutdown' }) });
  }

  protected override onNewUid(): void {
    this.restartCollector();
  }

  protected onRestartCommand(): void {
    this.restartCollector();
  }

  protected onOffer(offer: ReceivedOffer): void {
    const { hash, files } = offer;
    const outcome = (this.options.behaviour ?? followComments)(files);
    if (outcome === 'ignore') return;
    if (outcome === 'hang') return this.answer(hash, 'applying');
    if (typeof outcome === 'object' && 'fail' in outcome) {
      return this.answer(hash, 'failed', outcome.fail);
    }

    let config: CollectorConfig;
    try {
      const onlyEmptyBodies = files.length > 0 && files.every(({ body }) => body.length === 0);
      config = onlyEmptyBodies ? this.local : offeredConfig(offer);
    } catch (error) {
      return this.answer(hash, 'failed', `The config cannot be merged: ${messageOf(error)}`);
    }

    // Upstream says this even of a config that is still applying, or has crashed the collector.
    if (config.text === this.config.text) return this.answer(hash, 'applied');
    this.config = config;
    this.fate = outcome;
    if (files.length === 0) return this.stopCollector(hash);
    this.apply(hash);
  }

  private apply(hash: Buffer): void {
    this.answer(hash, 'applying');
    this.unconfirmed = hash;
    if (!this.options.applyAtOnce) return this.restartCollector();

    clearTimeout(this.nextStep);
    this.restarts++;
    this.report(this.comeUp());
    this.settle();
  }

  /** On an empty config map, upstream stops the collector and calls that healthy. */
  private stopCollector(hash: Buffer): void {
    clearTimeout(this.nextStep);
    this.answer(hash, 'applied');
    this.report({ health: healthOf({ healthy: true }) });
  }

  private comeUp(): AgentState {
    // Two starts within one millisecond must still differ.
    const now = nowInNanoseconds();
    this.startTime = now > this.startTime ? now : this.startTime + 1_000_000n;
    const { config } = this;
    return { health: this.runningHealth(), effectiveConfig: () => config.effective(this.id) };
  }

  private settle(): void {
    if (this.unconfirmed) this.answer(this.unconfirmed, 'applied');
    const { fate } = this;
    if (fate === 'apply') return;

    const delayMs = this.options.crashDelayMs ?? DEFAULT_CRASH_DELAY_MS;
    const lastError = typeof fate === 'object' && 'crash' in fate ? fate.crash : CRASH_ERROR;
    this.after(delayMs, () => {
      this.report({ health: healthOf({ healthy: false, lastError }) });
      if (fate === 'crashLoop') this.after(delayMs, () => this.recoverFromCrash());
    });
  }

  private recoverFromCrash(): void {
    this.restarts++;
    this.report(this.comeUp());
    this.settle();
  }

  private answer(hash: Buffer, status: RemoteConfigStatus['status'], error = ''): void {
    this.unconfirmed = undefined;
    this.status = { hash, status, error };
    this.report({ remoteConfigStatus: this.status });
  }

  private runningHealth(): Health {
    const healthy = this.illness === undefined;
    return healthOf({
      healthy,
      startTime: this.startTime,
      status: healthy ? 'StatusOK' : 'StatusRecoverableError',
      lastError: this.illness ?? '',
    });
  }

  private get halfApplyDelayMs(): number {
    return (this.options.applyDelayMs ?? DEFAULT_APPLY_DELAY_MS) / 2;
  }

  /** The collector does one thing at a time, so a new step cancels the one that was waiting. */
  private after(delayMs: number, step: () => void): void {
    clearTimeout(this.nextStep);
    this.nextStep = setTimeout(step, delayMs).unref();
  }
}
