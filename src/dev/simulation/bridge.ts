import { createHash } from 'node:crypto';
import type { AgentState } from '../../opamp/client.js';
import type { AgentDescription, Attributes, ConfigFile, Health } from '../../opamp/messages.js';
import { AgentCapability } from '../../opamp/protocol.js';
import { newUid } from '../../opamp/uid.js';
import type { ReceivedOffer } from './offers.js';
import { healthOf, nowInNanoseconds, type PeerOptions, SimulatedPeer } from './peer.js';

export interface SimulatedBridgeOptions extends PeerOptions {
  /** An operator Bridge speaks for a cluster's collectors, a standalone one for one workload. */
  mode?: 'operator' | 'standalone';
  /** Text by key: `namespace/name` of a resource, or in standalone mode the name of an entry. */
  resources?: Record<string, string>;
  /** The Bridge's pod, or in standalone mode the workload. */
  hostName?: string;
  namespace?: string;
  /** False for a Bridge from before the mode attribute. */
  reportsMode?: boolean;
}

const BRIDGE_CAPABILITIES =
  AgentCapability.ReportsStatus |
  AgentCapability.AcceptsRemoteConfig |
  AgentCapability.ReportsEffectiveConfig |
  AgentCapability.AcceptsRestartCommand |
  AgentCapability.ReportsHealth |
  AgentCapability.ReportsRemoteConfig;

const DEFAULTS = { mode: 'operator', hostName: 'sim-bridge', namespace: 'sim' } as const;

const COLLECTOR_RESOURCE = `apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: { namespace: sim, name: gateway }
spec: { mode: deployment }
`;

const DEFAULT_RESOURCES = {
  operator: { 'sim/gateway': COLLECTOR_RESOURCE },
  standalone: { 'collector.yaml': 'receivers: { nop: {} }\n' },
};

/** The OpenTelemetry Operator's OpAMP Bridge, with the harm that a careless offer does to it. */
export class SimulatedBridge extends SimulatedPeer {
  /** What is in the cluster now. */
  readonly resources: Map<string, string>;
  /** The keys of the resources that offers have deleted, by leaving them out. */
  readonly deleted: string[] = [];
  /** How often workloads were rolled. */
  restarts = 0;

  private readonly options: SimulatedBridgeOptions &
    Required<Pick<SimulatedBridgeOptions, keyof typeof DEFAULTS>>;
  private lastHash: Buffer | undefined;
  private startTime = 0n;

  constructor(given: SimulatedBridgeOptions) {
    const options = { ...DEFAULTS, ...given };
    const { mode, namespace, hostName } = options;
    const uid = mode === 'operator' ? newUid() : stableUid(`${namespace}/${hostName}`);
    super(options, { uid, capabilities: BRIDGE_CAPABILITIES });
    this.options = options;
    this.resources = new Map(Object.entries(options.resources ?? DEFAULT_RESOURCES[mode]));
  }

  protected describe(): AgentDescription {
    const { mode, hostName, namespace, reportsMode = true } = this.options;
    const nonIdentifying: Attributes = { 'os.family': 'linux', 'host.name': hostName };
    if (reportsMode) nonIdentifying['opentelemetry.io/opamp.bridge.mode'] = mode;
    if (mode === 'standalone') {
      nonIdentifying['k8s.namespace.name'] = namespace;
      nonIdentifying['k8s.workload.name'] = hostName;
      nonIdentifying['k8s.workload.type'] = 'deployment';
      nonIdentifying['opentelemetry.io/agent.type'] = 'otel-collector';
    }
    const identifying = {
      'service.name': mode === 'operator' ? 'io.opentelemetry.operator-opamp-bridge' : hostName,
      'service.instance.id': this.id,
      'service.version': '0.158.0',
    };
    return { identifying, nonIdentifying };
  }

  protected onStart(): AgentState {
    // A Bridge keeps nothing on disk: a new process has forgotten its hash and, as operator, its uid.
    const isRestart = this.startTime !== 0n;
    if (isRestart && this.options.mode === 'operator' && !this.options.uid) this.uid = newUid();
    this.lastHash = undefined;
    this.startTime = nowInNanoseconds();
    return this.clusterState();
  }

  protected onRestartCommand(): void {
    this.restarts += this.options.mode === 'operator' ? this.resources.size : 1;
  }

  protected onOffer({ hash, files }: ReceivedOffer): void {
    if (this.lastHash?.equals(hash)) return;
    this.lastHash = hash;

    const usable = files.filter(({ key, body }) => key !== '' && body.length > 0);
    const errors = usable.length < files.length ? ['An entry has an empty key or body.'] : [];
    const missing = [...this.resources.keys()].filter((key) => !files.some((f) => f.key === key));
    if (this.options.mode === 'operator') this.writeResources(usable, missing);
    else errors.push(...this.writeEntries(usable, missing));

    const status = errors.length > 0 ? 'failed' : 'applied';
    const remoteConfigStatus = { hash, status, error: errors.join(' ') } as const;
    this.report({ ...this.clusterState(), remoteConfigStatus });
  }

  private writeResources(files: ConfigFile[], missing: string[]): void {
    for (const { key, body } of files) this.resources.set(key, body.toString());
    for (const key of missing) this.resources.delete(key);
    this.deleted.push(...missing);
  }

  /** Returns the errors. */
  private writeEntries(files: ConfigFile[], missing: string[]): string[] {
    const errors = missing.map((key) => `The offer lacks the entry "${key}".`);
    const known = files.filter(({ key }) => this.resources.has(key));
    if (known.length < files.length) errors.push('The offer has an entry that is not configured.');
    for (const { key, body } of known) this.resources.set(key, body.toString());
    if (known.length > 0) this.restarts++;
    return errors;
  }

  private clusterState(): AgentState {
    const files = [...this.resources].map(([key, text]) => ({
      key,
      body: Buffer.from(text),
      contentType: 'yaml',
    }));
    return { health: this.health(), effectiveConfig: () => files };
  }

  private health(): Health {
    const up = { healthy: true, startTime: this.startTime };
    if (this.options.mode === 'standalone') return healthOf({ ...up, status: '1/1' });

    const collectors = [...this.resources.keys()].map((key) => {
      const pods = { [`${key}-collector-0`]: healthOf({ ...up, status: 'Running' }) };
      return [key, healthOf({ ...up, status: '1/1', components: pods })] as const;
    });
    return healthOf({ ...up, components: Object.fromEntries(collectors) });
  }
}

/** Shaped like a UUIDv5, and like one the same for the same workload. */
function stableUid(workload: string): Buffer {
  const uid = createHash('sha1').update(workload).digest().subarray(0, 16);
  uid.writeUInt8(0x50 | (uid.readUInt8(6) & 0x0f), 6);
  uid.writeUInt8(0x80 | (uid.readUInt8(8) & 0x3f), 8);
  return uid;
}
