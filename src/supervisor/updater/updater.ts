import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../domain/errors.js';
import { OpampClient } from '../../opamp/client.js';
import type { AgentDescription, Health, Package } from '../../opamp/messages.js';
import { AgentCapability } from '../../opamp/protocol.js';
import { uidToText } from '../../opamp/uid.js';
import { VERSION } from '../../server/version.js';
import { type InstallContext, Installs } from '../packages/installs.js';
import { hostAttributes } from '../platform.js';
import { StateDirectory } from '../state.js';
import { Installer } from './installer.js';
import { Journal } from './journal.js';
import type { UpdaterSettings } from './settings.js';
import { readCollectorUid } from './storage.js';

const CAPABILITIES =
  AgentCapability.AcceptsPackages |
  AgentCapability.ReportsPackageStatuses |
  AgentCapability.ReportsHealth |
  AgentCapability.ReportsHeartbeat;
const FOLLOW_EVERY_MS = 1000;

/** Runs until `signal` aborts, and then until a switch that has begun has ended. */
export async function runUpdater(settings: UpdaterSettings, signal: AbortSignal): Promise<void> {
  const state = await StateDirectory.open(settings.stateDir);
  try {
    const uid = await state.uid();
    const installer = new Installer(settings, await Journal.open(state));
    await new Updater(settings, state, installer, uid).run(signal);
  } finally {
    await state.close();
  }
}

/** An agent of its own, which tells the server whose binary it can replace. */
class Updater {
  private readonly client: OpampClient;
  private readonly installs: Installs;
  private readonly startTime = nowInNanos();
  private collectorUid: string | undefined;
  private fault: string | undefined;

  constructor(
    private readonly settings: UpdaterSettings,
    private readonly state: StateDirectory,
    private readonly installer: Installer,
    private uid: Buffer,
  ) {
    this.installs = new Installs({
      install: (pkg, context) => this.install(pkg, context),
      report: (packageStatuses) => this.client.report({ packageStatuses }),
      version: () => installer.version,
    });
    this.client = new OpampClient({
      ...settings.connection,
      uid,
      capabilities: CAPABILITIES,
      onPackages: (offer) => this.installs.offer(offer),
      onNewUid: (assigned) => this.adoptUid(assigned),
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { log } = this.settings;
    const recovered = this.installer.recover().catch((error) => log.failed(messageOf(error)));
    while (!signal.aborted) {
      await this.followCollector();
      await delay(FOLLOW_EVERY_MS, undefined, { signal }).catch(() => {});
    }
    await Promise.all([recovered, this.installs.stop()]);
    await this.client.stop();
  }

  /** A server can give the collector another uid at any time. */
  private async followCollector(): Promise<void> {
    const { storage, log } = this.settings;
    let uid = this.collectorUid;
    let fault = '';
    try {
      uid = await readCollectorUid(storage);
    } catch (error) {
      fault = messageOf(error);
    }

    if (fault !== this.fault) {
      this.fault = fault;
      if (fault) log.warn(`Waiting for the collector's instance uid. ${fault}`);
      this.client.report({ health: this.health(fault) });
    }
    if (uid !== this.collectorUid) {
      this.collectorUid = uid;
      log.done(`installing packages for collector ${uid}`);
      this.client.report({ description: this.description() });
      // Not earlier: without that attribute, the server would not know what this agent is.
      this.client.start();
    }
  }

  private async install(pkg: Package, context: InstallContext): Promise<void> {
    const { log } = this.settings;
    log.step(`installing ${pkg.version}`);
    try {
      await this.installer.install(pkg, context);
      log.done(`the collector runs ${pkg.version}`);
    } catch (error) {
      log.failed(`${pkg.version} was not installed: ${messageOf(error)}`);
      throw error;
    }
  }

  private adoptUid(uid: Buffer): void {
    this.uid = uid;
    this.client.report({ description: this.description() });
    this.state.saveUid(uid).catch((error) => {
      this.settings.log.warn(`The new instance uid could not be saved: ${messageOf(error)}`);
    });
  }

  private description(): AgentDescription {
    return {
      identifying: {
        'service.name': 'tidegate-updater',
        'service.version': VERSION,
        'service.instance.id': uidToText(this.uid)!,
      },
      nonIdentifying: { ...hostAttributes(), 'tidegate.updater.for': this.collectorUid! },
    };
  }

  private health(fault: string): Health {
    return {
      healthy: fault === '',
      status: fault === '' ? 'Running' : 'Waiting for the supervisor',
      lastError: fault,
      startTime: this.startTime,
      statusTime: nowInNanos(),
      components: {},
    };
  }
}

function nowInNanos(): bigint {
  return BigInt(Date.now()) * 1_000_000n;
}
