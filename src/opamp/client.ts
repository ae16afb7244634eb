import { type Backoff, Endpoints, type TransportKind } from './client/endpoints.js';
import { HttpTransport } from './client/http.js';
import { type AgentState, Reports } from './client/reports.js';
import type { ClientCertificate, Conversation, Transport } from './client/transport.js';
import { WebSocketTransport } from './client/websocket.js';
import { decodeServerMessage, encodeAgentMessage } from './codec.js';
import type { PackageOffer, RemoteConfig, ServerMessage } from './messages.js';
import { AgentCapability, ServerFlag } from './protocol.js';
import { uidToText } from './uid.js';

export type { AgentState, ClientCertificate };
export { RefusedError } from './client/transport.js';

const DEFAULT_HEARTBEAT_MS = 30_000;
const UID_BYTES = 16;

export interface ConnectionOptions {
  /** Of a list, the next is tried whenever one fails. A URL without a path gets the default. */
  url: string | string[];
  token?: string;
  /** By default, the URL's scheme decides. */
  transport?: TransportKind;
  /** The longest silence, which over HTTP is the poll interval. 0 turns heartbeats off. */
  heartbeatMs?: number;
  backoff?: Backoff;
  /** PEM certificates to trust in place of the system's. */
  ca?: string;
  /** Asked for each connection or poll, so that it can be renewed. */
  clientCertificate?: () => ClientCertificate;
  /** Hears of every failed attempt and error response. The client keeps trying regardless. */
  onError?: (error: Error) => void;
}

interface ClientOptions extends ConnectionOptions {
  uid: Buffer;
  capabilities: number;
  /** Sees every message first, also one that the agent's capabilities do not allow. */
  onMessage?: (message: ServerMessage) => void;
  onRemoteConfig?: (config: RemoteConfig) => void;
  onPackages?: (offer: PackageOffer) => void;
  onRestart?: () => void;
  /** The client already uses the new uid. Persist it. */
  onNewUid?: (uid: Buffer) => void;
}

/** The agent's side of OpAMP. One client is one run of an agent: it numbers messages from 0. */
export class OpampClient {
  private uid: Buffer;
  private readonly reports: Reports;
  private readonly conversation: Conversation;
  private transport: Transport | undefined;

  constructor(private readonly options: ClientOptions) {
    this.uid = options.uid;
    this.reports = new Reports(options.capabilities | AgentCapability.ReportsStatus);
    this.conversation = {
      endpoints: new Endpoints(options.url, options.transport, options.backoff),
      heartbeatMs: options.heartbeatMs ?? DEFAULT_HEARTBEAT_MS,
      ca: options.ca,
      clientCertificate: options.clientCertificate,
      headers: () => this.headers(),
      hasUnsent: () => this.reports.hasUnsent,
      nextMessage: (extra) => encodeAgentMessage({ ...this.reports.take(this.uid), ...extra }),
      receive: (bytes) => this.receive(decodeServerMessage(bytes)),
      fail: (error) => options.onError?.(error),
    };
  }

  get connected(): boolean {
    return this.transport?.connected ?? false;
  }

  /** Connects, and reconnects until stopped. After `abort`, the sequence goes on where it was. */
  start(): void {
    this.transport ??=
      this.conversation.endpoints.transport === 'websocket'
        ? new WebSocketTransport(this.conversation)
        : new HttpTransport(this.conversation);
  }

  /** Replaces the given parts of the state. Reports made in one go travel in one message. */
  report(changes: AgentState): void {
    this.reports.update(changes);
    this.flushSoon();
  }

  /** Sends what is unsent together with `agent_disconnect`, if connected, and ends. */
  async stop(): Promise<void> {
    const { transport } = this;
    this.transport = undefined;
    await transport?.close();
  }

  /** Ends without telling the server. */
  abort(): void {
    this.transport?.abort();
    this.transport = undefined;
  }

  /** Cuts the connection. The client then reconnects, as after a network fault. */
  dropConnection(): void {
    this.transport?.drop();
  }

  private flushSoon(): void {
    if (this.reports.hasUnsent) queueMicrotask(() => this.transport?.flush());
  }

  private headers(): Record<string, string> {
    const headers: Record<string, string> = {};
    const uid = uidToText(this.uid);
    if (uid) headers['OpAMP-Instance-UID'] = uid;
    if (this.options.token) headers.Authorization = `Bearer ${this.options.token}`;
    return headers;
  }

  private receive(message: ServerMessage): void {
    const { options, reports } = this;
    options.onMessage?.(message);

    // An error or a command has its message to itself: anything beside it is void.
    if (message.error) {
      const { type, message: text } = message.error;
      options.onError?.(new Error(`The server answered with an error (${type}): ${text}`));
      return;
    }
    if (message.restart) {
      if (reports.can(AgentCapability.AcceptsRestartCommand)) options.onRestart?.();
      return;
    }

    if (message.newInstanceUid?.length === UID_BYTES) {
      this.uid = message.newInstanceUid;
      options.onNewUid?.(this.uid);
    }
    if (message.remoteConfig && reports.can(AgentCapability.AcceptsRemoteConfig)) {
      options.onRemoteConfig?.(message.remoteConfig);
    }
    if (message.packages && reports.can(AgentCapability.AcceptsPackages)) {
      options.onPackages?.(message.packages);
    }
    const flags = message.flags ?? 0;
    if (flags & ServerFlag.ReportFullState) reports.queueFullState();
    if (flags & ServerFlag.ReportAvailableComponents) reports.queueComponents();
    this.flushSoon();
  }
}
