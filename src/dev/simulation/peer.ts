import {
  type AgentState,
  type ConnectionOptions,
  OpampClient,
  RefusedError,
} from '../../opamp/client.js';
import type { AgentDescription, Attributes, Health } from '../../opamp/messages.js';
import type { PackageOffer, ServerMessage } from '../../opamp/messages.js';
import { ServerFlag } from '../../opamp/protocol.js';
import { uidFromText, uidToText } from '../../opamp/uid.js';
import { type ReceivedOffer, shareOffer } from './offers.js';

export interface PeerOptions extends ConnectionOptions {
  /** Bytes, or UUID text. */
  uid?: Buffer | string;
  /** Non-identifying, except for keys that the agent identifies by, such as `service.version`. */
  attributes?: Attributes;
  capabilities?: number;
  /** How long `start` and `resume` wait for the server's first answer. */
  connectTimeoutMs?: number;
}

const DEFAULT_CONNECT_TIMEOUT_MS = 60_000;

/** What simulated agents and Bridges share: a connection, its controls and a record of it. */
export abstract class SimulatedPeer {
  /** Every offer that arrived, also those that the capabilities rule out. */
  readonly offers: ReceivedOffer[] = [];
  /** Every offer of packages, likewise. */
  readonly packages: PackageOffer[] = [];
  /** Every restart command that arrived, likewise. */
  restartCommands = 0;
  fullStateRequests = 0;
  lastError: Error | undefined;

  protected uid: Buffer;
  private attributes: Attributes;
  private client: OpampClient | undefined;
  private connecting: { promise: Promise<void>; settle(error?: Error): void } | undefined;

  protected constructor(
    private readonly peerOptions: PeerOptions,
    private readonly defaults: { uid: Buffer; capabilities: number },
  ) {
    const uid = peerOptions.uid ?? defaults.uid;
    this.uid = typeof uid === 'string' ? uidFromText(uid) : uid;
    this.attributes = { 'tidegate.simulated': 'true', ...peerOptions.attributes };
  }

  /** The current uid as UUID text. It changes if the server assigns another. */
  get id(): string {
    return uidToText(this.uid) ?? this.uid.toString('hex');
  }

  get connected(): boolean {
    return this.client?.connected ?? false;
  }

  /**
   * Starts as a new process would, and resolves once the server has answered. If the server
   * refuses the agent outright, or stays silent, this rejects and the agent stays away.
   */
  async start(): Promise<void> {
    if (!this.client) {
      const state = this.onStart();
      this.client = this.newClient();
      this.client.report({ ...state, description: this.description() });
    }
    await this.connect(this.client);
  }

  /** Comes back after `vanish`, continuing its sequence. */
  resume(): Promise<void> {
    return this.start();
  }

  /** Shuts down cleanly. */
  async stop(): Promise<void> {
    this.onStop();
    const { client } = this;
    this.client = undefined;
    this.connecting?.settle();
    await client?.stop();
  }

  /** Drops the connection without a word, and stays away until `resume`. */
  vanish(): void {
    this.client?.abort();
    this.connecting?.settle();
  }

  /** Drops the connection without a word, and redials at once. */
  dropConnection(): void {
    this.client?.dropConnection();
  }

  /** Adds to the attributes, or replaces those with the same keys. */
  setAttributes(attributes: Attributes): void {
    this.attributes = { ...this.attributes, ...attributes };
    this.report({ description: this.description() });
  }

  protected abstract describe(): AgentDescription;
  /** Returns the state for the first message. */
  protected abstract onStart(): AgentState;
  protected abstract onOffer(offer: ReceivedOffer): void;
  protected abstract onRestartCommand(): void;
  protected onPackages?(offer: PackageOffer): void;
  protected onStop(): void {}
  protected onNewUid(): void {}

  protected report(changes: AgentState): void {
    this.client?.report(changes);
  }

  private description(): AgentDescription {
    const { identifying, nonIdentifying } = this.describe();
    const extras = Object.entries(this.attributes);
    const identifies = ([key]: [string, unknown]): boolean => Object.hasOwn(identifying, key);
    return {
      identifying: { ...identifying, ...Object.fromEntries(extras.filter(identifies)) },
      nonIdentifying: {
        ...nonIdentifying,
        ...Object.fromEntries(extras.filter((extra) => !identifies(extra))),
      },
    };
  }

  private newClient(): OpampClient {
    return new OpampClient({
      ...this.peerOptions,
      uid: this.uid,
      capabilities: this.peerOptions.capabilities ?? this.defaults.capabilities,
      onMessage: (message) => this.record(message),
      onError: (error) => this.onError(error),
      onRemoteConfig: (config) => this.onOffer(shareOffer(config)),
      onPackages: (offer) => this.onPackages?.(offer),
      onRestart: () => this.onRestartCommand(),
      onNewUid: (uid) => {
        this.uid = uid;
        this.report({ description: this.description() });
        this.onNewUid();
      },
    });
  }

  private connect(client: OpampClient): Promise<void> {
    if (client.connected) return Promise.resolve();
    if (this.connecting) return this.connecting.promise;

    const timeoutMs = this.peerOptions.connectTimeoutMs ?? DEFAULT_CONNECT_TIMEOUT_MS;
    const deadline = setTimeout(() => {
      const cause = this.lastError?.message ?? 'Check that the URL is that of an OpAMP server.';
      this.connecting?.settle(new Error(`No answer came within ${timeoutMs} ms. ${cause}`));
    }, timeoutMs);

    let settle!: (error?: Error) => void;
    const promise = new Promise<void>((resolve, reject) => {
      settle = (error) => {
        clearTimeout(deadline);
        this.connecting = undefined;
        if (!error) return resolve();
        client.abort();
        reject(error);
      };
    });
    this.connecting = { promise, settle };
    client.start();
    return promise;
  }

  private record(message: ServerMessage): void {
    if (message.remoteConfig) this.offers.push(shareOffer(message.remoteConfig));
    if (message.packages) this.packages.push(message.packages);
    if (message.restart) this.restartCommands++;
    if ((message.flags ?? 0) & ServerFlag.ReportFullState) this.fullStateRequests++;
    this.connecting?.settle();
  }

  private onError(error: Error): void {
    this.lastError = error;
    this.peerOptions.onError?.(error);
    const outright = error instanceof RefusedError && error.status < 500 && error.status !== 429;
    if (outright) this.connecting?.settle(error);
  }
}

export function nowInNanoseconds(): bigint {
  return BigInt(Date.now()) * 1_000_000n;
}

/** Health as of now, with nothing said but what is given. */
export function healthOf(parts: Partial<Health> & { healthy: boolean }): Health {
  const statusTime = nowInNanoseconds();
  return { startTime: 0n, statusTime, status: '', lastError: '', components: {}, ...parts };
}
