import { decodeAgentMessage, encodeServerMessage, MalformedMessageError } from '../opamp/codec.js';
import type { AgentMessage } from '../opamp/messages.js';
import { uidToText } from '../opamp/uid.js';

export type Screened = { message: AgentMessage; uid: string } | { refusal: Buffer };

/** Decodes a message, or gives the error response that it has earned. */
export function screen(readBytes: () => Uint8Array, maxAttributes: number): Screened {
  let message: AgentMessage;
  try {
    message = decodeAgentMessage(readBytes());
  } catch (error) {
    if (!(error instanceof MalformedMessageError)) throw error;
    return badRequest(error.message);
  }

  const { instanceUid, description } = message;
  const uid = uidToText(instanceUid);
  if (uid === undefined) {
    const cause = `The instance uid has ${instanceUid.length} bytes.`;
    return badRequest(`${cause} Send 16 bytes, or a ULID as text.`, instanceUid.subarray(0, 64));
  }
  const lists = description ? [description.identifying, description.nonIdentifying] : [];
  const attributes = lists.reduce((sum, list) => sum + Object.keys(list).length, 0);
  if (attributes > maxAttributes) {
    const cause = `The description has ${attributes} attributes, and the limit is ${maxAttributes}.`;
    return badRequest(`${cause} Send fewer, or raise limits.attributes.`, instanceUid);
  }
  return { message, uid };
}

export function badRequest(
  message: string,
  instanceUid: Buffer = Buffer.alloc(0),
): { refusal: Buffer } {
  return { refusal: encodeServerMessage({ instanceUid, error: { type: 'bad_request', message } }) };
}
