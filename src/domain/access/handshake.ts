const UNKNOWN_CA = /SELF_SIGNED_CERT|UNABLE_TO_VERIFY_LEAF|UNABLE_TO_GET_ISSUER/;

const REMEDIES: [RegExp, string][] = [
  [/CERT_ALTNAME_INVALID/, "Use a name that the server's certificate lists."],
  [/CERT_HAS_EXPIRED|CERT_NOT_YET_VALID/, "Renew the server's certificate, or correct this clock."],
  [/WRONG_VERSION_NUMBER|EPROTO|PACKET_LENGTH/, 'Check that this port speaks TLS.'],
];

/**
 * What to do about a client's failed TLS handshake, or undefined if `error` is something else.
 * `howToTrust` completes "name its certificate …".
 */
export function handshakeRemedy(error: unknown, howToTrust: string): string | undefined {
  const code = codeOf(error);
  if (UNKNOWN_CA.test(code))
    return `If the CA is a private one, name its certificate ${howToTrust}.`;
  return REMEDIES.find(([codes]) => codes.test(code))?.[1];
}

/** Likewise for an agent. A gateway that refuses a certificate, or wants TLS, only hangs up. */
export function agentRemedy(url: string, error: unknown): string | undefined {
  const code = codeOf(error);
  if (code.includes('CERTIFICATE_REQUIRED')) {
    return 'The server wants a client certificate: give --cert-file and --key-file.';
  }
  if (code !== 'ECONNRESET') return handshakeRemedy(error, 'with --ca-file');
  return /^(wss|https):/.test(url)
    ? 'Check that the server is running, and accepts the client certificate if it wants one.'
    : 'Check that the server is running, and use wss or https if it speaks TLS.';
}

/** `fetch` wraps the socket's error in one of its own. */
function codeOf(error: unknown): string {
  if (!(error instanceof Error)) return '';
  return 'code' in error ? String(error.code) : codeOf(error.cause);
}
