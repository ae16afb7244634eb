import { createHash } from 'node:crypto';
import type { ConnectionOptions } from '../../opamp/client.js';
import { BUILDS, SimulatedAgent, SimulatedBridge } from '../simulation/index.js';

export interface DemoFleet {
  name: string;
  /** Its hosts are named `<hosts>-001` and so on. */
  hosts: string;
  size: number;
}

export const EDGE: DemoFleet = { name: 'demo-edge', hosts: 'sim-edge', size: 120 };
const PAYMENTS: DemoFleet = { name: 'demo-payments', hosts: 'sim-payments', size: 60 };
const CLUSTER: DemoFleet = { name: 'demo-cluster', hosts: 'sim-cluster', size: 19 };

export const DEMO_FLEETS = [EDGE, PAYMENTS, CLUSTER];

const REGIONS = ['eu-west-1', 'us-east-1', 'ap-south-1'];

export function collectorsOf(fleet: DemoFleet, connection: ConnectionOptions): SimulatedAgent[] {
  return Array.from({ length: fleet.size }, (_, index) => {
    const hostName = `${fleet.hosts}-${String(index + 1).padStart(3, '0')}`;
    return new SimulatedAgent({
      ...connection,
      hostName,
      uid: uidOf(hostName),
      build: index % 10 === 9 ? BUILDS.olderContrib : BUILDS.contrib,
      attributes: {
        'cloud.region': REGIONS[index % REGIONS.length] ?? '',
        'host.arch': index % 4 === 2 ? 'arm64' : 'amd64',
      },
    });
  });
}

export function bridgeOf(connection: ConnectionOptions): SimulatedBridge {
  const hostName = `${CLUSTER.hosts}-bridge`;
  return new SimulatedBridge({ ...connection, hostName, uid: uidOf(hostName) });
}

/** The same on every start, so that agents return to their records. */
function uidOf(hostName: string): Buffer {
  const uid = createHash('sha256').update(`tidegate-demo/${hostName}`).digest().subarray(0, 16);
  // The version and variant of a UUIDv8.
  uid.writeUInt8(0x80 | (uid.readUInt8(6) & 0x0f), 6);
  uid.writeUInt8(0x80 | (uid.readUInt8(8) & 0x3f), 8);
  return uid;
}
