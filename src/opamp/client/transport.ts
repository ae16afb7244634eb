import { agentRemedy } from '../../domain/access/handshake.js';
import type { Endpoints } from './endpoints.js';

export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
export const REQUEST_TIMEOUT_MS = 30_000;
export const GOODBYE_TIMEOUT_MS = 5_000;

export interface ClientCertificate {
  cert: string;
  key: string;
}

/** The client, as a transport sees it. Messages are protobuf bytes, without any framing. */
export interface Conversation {
  readonly endpoints: Endpoints;
  /** 0 turns heartbeats off. */
  readonly heartbeatMs: number;
  readonly ca: string | undefined;
  readonly clientCertificate?: () => ClientCertificate;
  headers(): Record<string, string>;
  hasUnsent(): boolean;
  nextMessage(options?: { disconnect: boolean }): Buffer;
  /** Throws MalformedMessageError. */
  receive(bytes: Buffer): void;
  fail(error: Error): void;
}

/** Connects when it is made, and keeps reconnecting until it is closed or aborted. */
export interface Transport {
  /** Whether the server has answered since the last failure. */
  readonly connected: boolean;
  /** Sends what is unsent, now or as soon as it can. */
  flush(): void;
  /** Cuts the connection, as a network fault would. */
  drop(): void;
  /** Says goodbye if it is connected, then ends. */
  close(): Promise<void>;
  /** Ends at once, without a word. */
  abort(): void;
}

const REMEDIES: Record<number, string> = {
  401: 'Check that the enrollment token is right, and neither revoked nor expired.',
  403: 'Check that the enrollment token may be used by this agent.',
  404: 'Check that the URL names the OpAMP port and path.',
  413: "Raise the server's message size limit, or shrink the agent's config.",
};

/** The server, or a proxy before it, answered with an HTTP status that carries no message. */
export class RefusedError extends Error {
  override readonly name = 'RefusedError';

  constructor(
    url: string,
    readonly status: number,
  ) {
    const remedy = REMEDIES[status] ?? "If this lasts, read the server's log.";
    super(`${url} answered with HTTP status ${status}. ${remedy}`);
  }
}

export function connectionFailed(url: string, cause: unknown): Error {
  // A refused connection to a host with several addresses has a code, but no text.
  const { message, code } = cause as NodeJS.ErrnoException;
  const remedy = agentRemedy(url, cause) ?? 'Check the URL, and that the server is running.';
  return new Error(`The connection to ${url} failed (${message || code}). ${remedy}`, { cause });
}
