import http from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { Gauge, type Registry } from 'prom-client';
import { toMillis } from '../domain/duration.js';
import { Trouble, type Logger } from './logger.js';
import { readPortCertificate, type PortCertificate } from './port-certificate.js';
import type { RoleContext } from './role.js';
import { filesOf, type PortFiles, type PortName, type TlsSettings } from './tls-settings.js';

/** As long as agents wait. Until then a silent peer holds a file, and has shown no token. */
const HANDSHAKE_TIMEOUT_MS = 30_000;
const REPEAT_REFUSAL_MS = 60_000;
const NO_CLIENT_CERTIFICATE = 'ERR_SSL_PEER_DID_NOT_RETURN_A_CERTIFICATE';
const EXPIRY_METRIC = 'tidegate_certificate_expiry_timestamp_seconds';

/** The server for one of Tidegate's ports, with TLS if the settings give it a certificate. */
export async function createPortServer(
  { settings, log, probes }: Pick<RoleContext, 'settings' | 'log' | 'probes'>,
  port: PortName | 'probes',
  options: http.ServerOptions,
  onRequest: http.RequestListener,
): Promise<http.Server> {
  const expiry = expiryGaugeIn(probes.metrics);
  const files = filesOf(settings.tls, port === 'probes' ? 'api' : port);
  if (!files) return http.createServer(options, onRequest);

  const portLog = log.child({ port });
  const warn = (problem: string): void => portLog.warn(problem);
  // No work depends on a port for probes, so its dates must not keep a worker from starting.
  const certificate = await readPortCertificate(files, port === 'probes' ? warn : undefined);
  const exportExpiry = ({ expiresAt }: PortCertificate): void =>
    expiry.set({ port }, expiresAt.getTime() / 1000);
  exportExpiry(certificate);
  const tls = { ...certificate.pems, requestCert: files.clientCaFile !== undefined };
  const server = new TlsServer(
    { ...options, ...tls, rejectUnauthorized: true, handshakeTimeout: HANDSHAKE_TIMEOUT_MS },
    onRequest,
  );
  const intervalMs = toMillis(settings.tls.reloadInterval);
  followRenewals(server, files, certificate, { intervalMs, onRenewal: exportExpiry }, portLog);
  logRefusedCertificates(server, portLog);
  return server;
}

/** The ports of a process share it. */
function expiryGaugeIn(registry: Registry): Gauge {
  const existing = registry.getSingleMetric(EXPIRY_METRIC);
  if (existing instanceof Gauge) return existing;
  return new Gauge({
    name: EXPIRY_METRIC,
    help: 'When the certificate that the port presents expires.',
    labelNames: ['port'],
    registers: [registry],
  });
}

/** So that bad files stop the start before a migration runs, or another role has begun. */
export async function checkCertificates(tls: TlsSettings, ports: PortName[]): Promise<void> {
  for (const port of ports) {
    const files = filesOf(tls, port);
    if (files) await readPortCertificate(files);
  }
}

/** Node's own does not count a peer in mid-handshake as a connection, yet waits for it to close. */
class TlsServer extends https.Server {
  /** By the peer's address, which is all that a socket and its TLS wrapper visibly share. */
  private readonly handshaking = new Map<string, Socket>();

  constructor(options: https.ServerOptions, onRequest: http.RequestListener) {
    super(options, onRequest);
    this.on('connection', (socket: Socket) => {
      const peer = peerOf(socket);
      this.handshaking.set(peer, socket);
      socket.on('close', () => this.handshaking.delete(peer));
    });
    this.on('secureConnection', (socket) => this.handshaking.delete(peerOf(socket)));
  }

  override closeAllConnections(): void {
    super.closeAllConnections();
    for (const socket of this.handshaking.values()) socket.destroy();
  }
}

function peerOf({ remoteAddress, remotePort }: Socket): string {
  return `${remoteAddress} ${remotePort}`;
}

/** Reads rather than watches: a watch misses the swap of a symbolic link, as in a mounted Secret. */
function followRenewals(
  server: https.Server,
  files: PortFiles,
  first: PortCertificate,
  { intervalMs, onRenewal }: { intervalMs: number; onRenewal: (next: PortCertificate) => void },
  log: Logger,
): void {
  const trouble = new Trouble(log, 'replace the certificate in use');
  let current = first;
  let timer: NodeJS.Timeout | undefined;

  async function renew(): Promise<void> {
    const next = await readPortCertificate(files);
    trouble.clear();
    if (isDeepStrictEqual(next, current)) return;
    server.setSecureContext(next.pems);
    current = next;
    onRenewal(next);
    log.info({ expiresAt: next.expiresAt }, 'New connections use the renewed TLS files.');
  }

  function renewLater(): void {
    if (!server.listening) return;
    const attempt = (): Promise<void> => renew().catch((error) => trouble.report(error));
    timer = setTimeout(() => void attempt().then(renewLater), intervalMs).unref();
  }

  server.on('listening', renewLater).on('close', () => clearTimeout(timer));
}

/** The agent sees only a closed connection. A whole fleet can fail alike, so causes repeat seldom. */
function logRefusedCertificates(server: https.Server, log: Logger): void {
  const loggedAt = new Map<string, number>();
  server.on('tlsClientError', ({ code }: NodeJS.ErrnoException, socket: TLSSocket) => {
    const missing = code === NO_CLIENT_CERTIFICATE ? 'none was presented' : undefined;
    // Node's types call this an Error, but it is OpenSSL's code.
    const cause = (socket.authorizationError as unknown as string | null) ?? missing;
    if (cause === undefined) return log.debug({ code }, 'A TLS handshake failed.');
    if (performance.now() - (loggedAt.get(cause) ?? -Infinity) < REPEAT_REFUSAL_MS) return;
    loggedAt.set(cause, performance.now());
    log.warn(`Refused a client for its certificate (${cause}). See tls.opamp.clientCaFile.`);
  });
}
