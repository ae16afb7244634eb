import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { decodeServerMessage, encodeAgentMessage, frame, unframe } from '../../src/opamp/codec.js';
import { AgentCapability, OPAMP_CONTENT_TYPE, ServerFlag } from '../../src/opamp/protocol.js';
import { newUid, uidToText } from '../../src/opamp/uid.js';
import { labelOf } from './configs.js';
import { until } from './until.js';

// An agent that says only what a test tells it to, and keeps all that it hears.

export const TRANSPORTS = ['websocket', 'http'];

/** The gateway's capabilities: status, remote config, effective config, packages and their status. */
export const OURS = 0b11111;

export const CAPABILITIES =
  AgentCapability.ReportsStatus |
  AgentCapability.AcceptsRemoteConfig |
  AgentCapability.ReportsEffectiveConfig |
  AgentCapability.AcceptsRestartCommand |
  AgentCapability.ReportsHealth |
  AgentCapability.ReportsRemoteConfig;

export const described = (attributes) => ({
  description: { identifying: { 'service.name': 'otelcol' }, nonIdentifying: attributes },
});

export const health = (healthy, lastError = '', components = {}) => ({
  health: { healthy, lastError, components, status: '', startTime: 0n, statusTime: 0n },
});

export const effective = (bodies) => ({
  effectiveConfig: Object.entries(bodies).map(([key, body]) => ({
    key,
    body: Buffer.from(body),
    contentType: '',
  })),
});

export const configStatus = (status, offer, error = '') => ({
  remoteConfigStatus: { status, error, hash: offer?.hash ?? Buffer.alloc(0) },
});

export const asksForFullState = ({ flags = 0 }) => (flags & ServerFlag.ReportFullState) !== 0;

const authorization = (token) => (token ? { Authorization: `Bearer ${token}` } : {});

/** Posts any bytes. `reply` is there if the answer is OpAMP, and `text` if it is not. */
export async function post({ url, token }, body, headers = {}) {
  const response = await fetch(url.replace(/^ws/, 'http'), {
    method: 'POST',
    headers: { 'Content-Type': OPAMP_CONTENT_TYPE, ...authorization(token), ...headers },
    body,
  });
  const bytes = Buffer.from(await response.arrayBuffer());
  const isOpamp = response.headers.get('content-type') === OPAMP_CONTENT_TYPE;
  const content = isOpamp ? { reply: decodeServerMessage(bytes) } : { text: bytes.toString() };
  return { status: response.status, headers: response.headers, ...content };
}

/** Rejects with the `status` and `headers` of a refused handshake. */
export async function openSocket({ url, token }, options = {}) {
  const socket = new WebSocket(url, { headers: authorization(token), ...options });
  onTestFinished(() => socket.terminate());
  const line = {
    socket,
    received: [],
    closed: new Promise((resolve) => socket.on('close', resolve)),
    /** Sends any frame, and returns the next message. */
    async exchange(data) {
      const next = once(socket, 'message');
      socket.send(data);
      const [bytes] = await Promise.race([next, line.closed.then(failOnClose)]);
      return decodeServerMessage(unframe(bytes));
    },
  };
  socket.on('message', (bytes) => line.received.push(decodeServerMessage(unframe(bytes))));
  await new Promise((resolve, reject) => {
    socket.on('open', resolve).on('error', reject);
    socket.on('unexpected-response', (_request, { statusCode: status, headers }) => {
      reject(Object.assign(new Error(`The handshake gave ${status}.`), { status, headers }));
    });
  });
  return line;
}

function failOnClose(code) {
  throw Object.assign(new Error(`The socket closed with code ${code}.`), { code });
}

export class RawAgent {
  sequence = 0n;
  /** The answers to its polls, and all that came on its earlier sockets. */
  #heard = [];

  /** `options` may hold transport, url, token, uid, capabilities, attributes and line. */
  constructor(fleet, options = {}) {
    const defaults = { transport: 'websocket', uid: newUid(), capabilities: CAPABILITIES };
    const { url, token } = fleet.connection;
    Object.assign(this, { url, token, attributes: {} }, defaults, options);
    this.id = uidToText(this.uid);
  }

  get received() {
    const own = this.line?.received.filter(({ instanceUid }) => instanceUid.equals(this.uid));
    return [...this.#heard, ...(own ?? [])];
  }

  get offers() {
    return this.received.flatMap(({ remoteConfig }) => remoteConfig ?? []);
  }

  /** The labels of the configs that it was offered, in order. */
  get offered() {
    return this.offers.map(({ files }) => labelOf(files[0].body.toString()));
  }

  get restartCommands() {
    return this.received.filter(({ restart }) => restart).length;
  }

  get fullStateRequests() {
    return this.received.filter(asksForFullState).length;
  }

  fullState(parts = {}) {
    return {
      ...described(this.attributes),
      ...health(true),
      ...effective({ '': 'receivers: {}\n' }),
      ...configStatus('unset'),
      ...parts,
    };
  }

  /** The bytes of its next message. */
  encode(parts = {}) {
    const { uid: instanceUid, capabilities } = this;
    const sequenceNum = this.sequence++;
    return encodeAgentMessage({ instanceUid, sequenceNum, capabilities, flags: 0, ...parts });
  }

  /** Returns the next message from the server. Without `parts`, this is a heartbeat. */
  async send(parts) {
    if (this.transport === 'websocket') {
      this.line ??= await openSocket(this);
      return this.line.exchange(frame(this.encode(parts)));
    }
    const { status, headers, reply, text } = await post(this, this.encode(parts));
    if (!reply) throw Object.assign(new Error(text), { status, headers });
    this.#heard.push(reply);
    return reply;
  }

  async heartbeats(count) {
    for (let sent = 0; sent < count; sent++) await this.send();
  }

  /** Waits until `condition` holds, polling meanwhile if that is how it hears. */
  hears(condition) {
    return until(async () => {
      if (this.transport === 'http' && !condition()) await this.send();
      return condition();
    });
  }

  /** Waits until its latest offer is the config with this label, and returns that offer. */
  async offerOf(label) {
    await this.hears(() => this.offered.at(-1) === label);
    return this.offers.at(-1);
  }

  async applies(label) {
    const offer = await this.offerOf(label);
    await this.send(configStatus('applied', offer));
    return offer;
  }

  /** Its next message opens another socket. Returns the old one, which it leaves hanging. */
  abandonSocket() {
    const { line } = this;
    this.#heard = this.received;
    this.line = undefined;
    return line;
  }

  /** Goes away without a word. */
  drop() {
    this.abandonSocket()?.socket.terminate();
  }

  /** Comes back as a new process with the same uid, and answers a request for its full state. */
  async restart(parts) {
    this.drop();
    this.sequence = 0n;
    const reply = await this.send(this.fullState(parts));
    if (asksForFullState(reply)) await this.send(this.fullState(parts));
  }
}

/** A raw agent that has reported its full state, with `options.state` in it. */
export async function aRawAgent(fleet, { state, ...options } = {}) {
  const agent = new RawAgent(fleet, options);
  const { error } = await agent.send(agent.fullState(state));
  expect(error).toBeUndefined();
  return agent;
}
