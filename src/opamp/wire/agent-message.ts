import type { opamp } from '../generated/opamp.js';
import type { AgentMessage, AvailableComponents, Health } from '../messages.js';
import { readAttributes, writeAttributes } from './attributes.js';
import { readConfigFiles, writeConfigFiles } from './config-files.js';
import { readPackageStatuses, writePackageStatuses } from './packages.js';
import {
  copyBytes,
  readBits,
  readMap,
  readUint64,
  writeBits,
  writeMap,
  writeUint64,
} from './scalars.js';

/** In the order of their numbers on the wire. */
const CONFIG_STATUSES = ['unset', 'applied', 'applying', 'failed'] as const;

/** The metadata key under which a collector gives a component's Go module and version. */
const MODULE_KEY = 'code.namespace';

export function readAgentMessage(wire: opamp.AgentToServer): AgentMessage {
  const message: AgentMessage = {
    instanceUid: copyBytes(wire.instanceUid),
    sequenceNum: readUint64(wire.sequenceNum),
    capabilities: readBits(wire.capabilities),
    flags: readBits(wire.flags),
  };
  if (wire.agentDescription) {
    message.description = {
      identifying: readAttributes(wire.agentDescription.identifyingAttributes),
      nonIdentifying: readAttributes(wire.agentDescription.nonIdentifyingAttributes),
    };
  }
  if (wire.health) message.health = readHealth(wire.health);
  if (wire.effectiveConfig) {
    message.effectiveConfig = readConfigFiles(wire.effectiveConfig.configMap);
  }
  if (wire.remoteConfigStatus) {
    message.remoteConfigStatus = {
      hash: copyBytes(wire.remoteConfigStatus.lastRemoteConfigHash),
      status: CONFIG_STATUSES[wire.remoteConfigStatus.status ?? 0] ?? 'unset',
      error: wire.remoteConfigStatus.errorMessage ?? '',
    };
  }
  if (wire.packageStatuses) message.packageStatuses = readPackageStatuses(wire.packageStatuses);
  if (wire.availableComponents) {
    message.availableComponents = readComponents(wire.availableComponents);
  }
  if (wire.agentDisconnect) message.disconnect = true;
  return message;
}

export function writeAgentMessage(message: AgentMessage): opamp.IAgentToServer {
  const { description, health, effectiveConfig, remoteConfigStatus, availableComponents } = message;
  return {
    instanceUid: message.instanceUid,
    sequenceNum: writeUint64(message.sequenceNum),
    capabilities: writeBits(message.capabilities),
    flags: writeBits(message.flags),
    agentDescription: description && {
      identifyingAttributes: writeAttributes(description.identifying),
      nonIdentifyingAttributes: writeAttributes(description.nonIdentifying),
    },
    health: health && writeHealth(health),
    effectiveConfig: effectiveConfig && { configMap: writeConfigFiles(effectiveConfig) },
    remoteConfigStatus: remoteConfigStatus && {
      lastRemoteConfigHash: remoteConfigStatus.hash,
      status: CONFIG_STATUSES.indexOf(remoteConfigStatus.status),
      errorMessage: remoteConfigStatus.error,
    },
    packageStatuses: message.packageStatuses && writePackageStatuses(message.packageStatuses),
    availableComponents: availableComponents && writeComponents(availableComponents),
    agentDisconnect: message.disconnect ? {} : undefined,
  };
}

function readHealth(wire: opamp.IComponentHealth | null | undefined): Health {
  return {
    healthy: wire?.healthy ?? false,
    startTime: readUint64(wire?.startTimeUnixNano),
    statusTime: readUint64(wire?.statusTimeUnixNano),
    status: wire?.status ?? '',
    lastError: wire?.lastError ?? '',
    components: readMap(wire?.componentHealthMap, readHealth),
  };
}

function writeHealth(health: Health): opamp.IComponentHealth {
  return {
    healthy: health.healthy,
    startTimeUnixNano: writeUint64(health.startTime),
    statusTimeUnixNano: writeUint64(health.statusTime),
    status: health.status,
    lastError: health.lastError,
    componentHealthMap: writeMap(health.components, writeHealth),
  };
}

function readComponents(wire: opamp.IAvailableComponents): AvailableComponents {
  const hash = copyBytes(wire.hash);
  if (!wire.components?.length) return { hash };
  const components = readMap(wire.components, (kind) => readMap(kind?.subComponentMap, readModule));
  return { hash, components };
}

function readModule(details: opamp.IComponentDetails | null | undefined): string {
  return details?.metadata?.find(({ key }) => key === MODULE_KEY)?.value?.stringValue ?? '';
}

function writeComponents({ hash, components }: AvailableComponents): opamp.IAvailableComponents {
  if (!components) return { hash };
  return {
    hash,
    components: writeMap(components, (types) => ({
      subComponentMap: writeMap(types, writeModule),
    })),
  };
}

function writeModule(module: string): opamp.IComponentDetails {
  return { metadata: [{ key: MODULE_KEY, value: { stringValue: module } }] };
}
