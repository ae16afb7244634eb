import protobuf from 'protobufjs/minimal.js';
import { opamp } from './generated/opamp.js';
import type { AgentMessage, RemoteConfig, ServerMessage } from './messages.js';
import { readAgentMessage, writeAgentMessage } from './wire/agent-message.js';
import { viewBytes } from './wire/scalars.js';
import { readServerMessage, writeRemoteConfig, writeServerMessage } from './wire/server-message.js';

const FRAME_HEADER = Buffer.from([0]);
const MAX_VARINT_BYTES = 10;
const VARINT_CONTINUES = 0x80;
const MAX_NESTING = 100;

// Each level of a health tree takes two protobuf messages: the map entry, and the health in it.
protobuf.Reader.recursionLimit = 2 * MAX_NESTING + 1;
protobuf.util.recursionLimit = protobuf.Reader.recursionLimit;

export class MalformedMessageError extends Error {
  override readonly name = 'MalformedMessageError';
}

/** Throws nothing but MalformedMessageError. Whether the uid is a valid one is left to the caller. */
export function decodeAgentMessage(bytes: Uint8Array): AgentMessage {
  try {
    return readAgentMessage(opamp.AgentToServer.decode(viewBytes(bytes)));
  } catch (cause) {
    throw malformed('AgentToServer', cause);
  }
}

export function encodeAgentMessage(message: AgentMessage): Buffer {
  return viewBytes(opamp.AgentToServer.encode(writeAgentMessage(message)).finish());
}

/** Throws nothing but MalformedMessageError. */
export function decodeServerMessage(bytes: Uint8Array): ServerMessage {
  try {
    return readServerMessage(opamp.ServerToAgent.decode(viewBytes(bytes)));
  } catch (cause) {
    throw malformed('ServerToAgent', cause);
  }
}

export function encodeServerMessage(message: ServerMessage): Buffer {
  return viewBytes(opamp.ServerToAgent.encode(writeServerMessage(message)).finish());
}

/** Protobuf fields may come in any order, so these bytes can be appended to any reply without one. */
export function encodeOffer(offer: RemoteConfig): Buffer {
  return viewBytes(opamp.ServerToAgent.encode({ remoteConfig: writeRemoteConfig(offer) }).finish());
}

/** Adds the header that a WebSocket message carries and an HTTP body does not. */
export function frame(bytes: Uint8Array): Buffer {
  return Buffer.concat([FRAME_HEADER, bytes]);
}

/** Removes the WebSocket header: a varint of value 0, which may be padded to ten bytes. */
export function unframe(bytes: Uint8Array): Buffer {
  let last = 0;
  while (last < MAX_VARINT_BYTES - 1 && bytes[last] === VARINT_CONTINUES) last++;
  if (bytes[last] !== 0) {
    throw new MalformedMessageError(
      'The WebSocket message lacks the OpAMP header. Send a zero byte before the protobuf.',
    );
  }
  return viewBytes(bytes).subarray(last + 1);
}

function malformed(type: string, cause: unknown): MalformedMessageError {
  const reason = cause instanceof Error ? cause.message : String(cause);
  const text = reason.includes('max depth')
    ? `The ${type} message nests deeper than the limit of ${MAX_NESTING} levels. ` +
      'Flatten its health tree or attributes.'
    : `The bytes are not an OpAMP ${type} message (${reason}). Send one whole protobuf message.`;
  return new MalformedMessageError(text, { cause });
}
