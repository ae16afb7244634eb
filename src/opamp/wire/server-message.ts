import { opamp } from '../generated/opamp.js';
import type { RemoteConfig, ServerError, ServerMessage } from '../messages.js';
import { readConfigFiles, writeConfigFiles } from './config-files.js';
import { readPackageOffer, writePackageOffer } from './packages.js';
import { copyBytes, readBits, readUint64, writeBits, writeUint64 } from './scalars.js';

/** In the order of their numbers on the wire. */
const ERROR_TYPES = ['unknown', 'bad_request', 'unavailable'] as const;
const RESTART = opamp.ServerToAgentCommand.Type.RESTART;
const NANOSECONDS_PER_MS = 1_000_000n;

export function readServerMessage(wire: opamp.ServerToAgent): ServerMessage {
  const message: ServerMessage = { instanceUid: copyBytes(wire.instanceUid) };
  const flags = readBits(wire.flags);
  if (flags) message.flags = flags;
  const capabilities = readBits(wire.capabilities);
  if (capabilities) message.capabilities = capabilities;
  if (wire.remoteConfig) {
    message.remoteConfig = {
      hash: copyBytes(wire.remoteConfig.configHash),
      files: readConfigFiles(wire.remoteConfig.config),
    };
  }
  if (wire.packagesAvailable) message.packages = readPackageOffer(wire.packagesAvailable);
  if (wire.agentIdentification) {
    message.newInstanceUid = copyBytes(wire.agentIdentification.newInstanceUid);
  }
  if (wire.command?.type === RESTART) message.restart = true;
  if (wire.errorResponse) message.error = readError(wire.errorResponse);
  return message;
}

export function writeServerMessage(message: ServerMessage): opamp.IServerToAgent {
  const { remoteConfig, newInstanceUid, error } = message;
  return {
    instanceUid: message.instanceUid,
    flags: writeBits(message.flags),
    capabilities: writeBits(message.capabilities),
    remoteConfig: remoteConfig && writeRemoteConfig(remoteConfig),
    packagesAvailable: message.packages && writePackageOffer(message.packages),
    agentIdentification: newInstanceUid && { newInstanceUid },
    command: message.restart ? { type: RESTART } : undefined,
    errorResponse: error && writeError(error),
  };
}

export function writeRemoteConfig({ hash, files }: RemoteConfig): opamp.IAgentRemoteConfig {
  return { configHash: hash, config: writeConfigFiles(files) };
}

function readError(wire: opamp.IServerErrorResponse): ServerError {
  const error: ServerError = {
    type: ERROR_TYPES[wire.type ?? 0] ?? 'unknown',
    message: wire.errorMessage ?? '',
  };
  if (wire.retryInfo) {
    const nanoseconds = readUint64(wire.retryInfo.retryAfterNanoseconds);
    error.retryAfterMs = Number(nanoseconds / NANOSECONDS_PER_MS);
  }
  return error;
}

function writeError({ type, message, retryAfterMs }: ServerError): opamp.IServerErrorResponse {
  const wire = { type: ERROR_TYPES.indexOf(type), errorMessage: message };
  if (retryAfterMs === undefined) return wire;
  const nanoseconds = BigInt(Math.ceil(retryAfterMs)) * NANOSECONDS_PER_MS;
  return { ...wire, retryInfo: { retryAfterNanoseconds: writeUint64(nanoseconds) } };
}
