import type {
  AgentDescription,
  AgentMessage,
  AvailableComponents,
  ConfigFile,
  Health,
  PackageStatuses,
  RemoteConfigStatus,
} from '../messages.js';
import { AgentCapability } from '../protocol.js';

export interface AgentState {
  description?: AgentDescription;
  health?: Health;
  /** Called when the config is due to be sent, so that no copy of it is kept in between. */
  effectiveConfig?: () => ConfigFile[];
  remoteConfigStatus?: RemoteConfigStatus;
  packageStatuses?: PackageStatuses;
  availableComponents?: AvailableComponents;
}

const NOTHING_RECEIVED: RemoteConfigStatus = { hash: Buffer.alloc(0), status: 'unset', error: '' };

/** What the agent has to say, and which parts of it the server has yet to hear. */
export class Reports {
  private readonly state: AgentState = {};
  private unsent: AgentState | undefined;
  private sequenceNum = 0n;

  constructor(private readonly capabilities: number) {
    this.update({ remoteConfigStatus: NOTHING_RECEIVED });
  }

  get hasUnsent(): boolean {
    return this.unsent !== undefined;
  }

  /** Parts that the agent's capabilities do not announce are dropped. */
  update(changes: AgentState): void {
    const { description, health, effectiveConfig, remoteConfigStatus } = changes;
    if (description) this.set({ description });
    if (health && this.can(AgentCapability.ReportsHealth)) this.set({ health });
    if (effectiveConfig && this.can(AgentCapability.ReportsEffectiveConfig)) {
      this.set({ effectiveConfig });
    }
    if (remoteConfigStatus && this.can(AgentCapability.ReportsRemoteConfig)) {
      this.set({ remoteConfigStatus });
    }

    const { packageStatuses, availableComponents } = changes;
    if (packageStatuses && this.can(AgentCapability.ReportsPackageStatuses)) {
      this.set({ packageStatuses });
    }
    if (availableComponents && this.can(AgentCapability.ReportsAvailableComponents)) {
      // The server asks for the inventory only if the hash is new to it.
      this.state.availableComponents = availableComponents;
      this.queue({ availableComponents: { hash: availableComponents.hash } });
    }
  }

  queueFullState(): void {
    this.queue(this.state);
  }

  queueComponents(): void {
    const { availableComponents } = this.state;
    if (availableComponents) this.queue({ availableComponents });
  }

  /** The next message in sequence. With nothing unsent, that is a heartbeat. */
  take(instanceUid: Buffer): AgentMessage {
    const unsent = this.unsent;
    this.unsent = undefined;
    return {
      ...unsent,
      effectiveConfig: unsent?.effectiveConfig?.(),
      instanceUid,
      sequenceNum: this.sequenceNum++,
      capabilities: this.capabilities,
      flags: 0,
    };
  }

  can(capability: number): boolean {
    return (this.capabilities & capability) !== 0;
  }

  private set(parts: AgentState): void {
    Object.assign(this.state, parts);
    this.queue(parts);
  }

  private queue(parts: AgentState): void {
    this.unsent = { ...this.unsent, ...parts };
  }
}
