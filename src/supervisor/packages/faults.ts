/**
 * Why a download failed, and what to do. The server groups failures by their text, so it holds
 * nothing that differs between hosts: no address, path or byte count.
 */
export class DownloadFault extends Error {
  constructor(
    message: string,
    readonly details: { passing?: boolean; status?: number; retryAfterMs?: number } = {},
  ) {
    super(message);
  }
}

const STALLS = ['UND_ERR_HEADERS_TIMEOUT', 'UND_ERR_BODY_TIMEOUT'];
const CUTS = ['UND_ERR_SOCKET', 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH', 'ECONNRESET', 'EPIPE'];
const CERTIFICATE_FAULT = /CERT|UNABLE_TO_VERIFY|UND_ERR_PRX_TLS/;
const DISK_CALLS = ['open', 'write', 'close', 'fsync'];
const CHECK_NETWORK = "Check the host's network and proxy, then retry.";

export function statusFault(status: number, retryAfter: unknown): DownloadFault {
  const answer = `it answered with HTTP ${status}.`;
  if (status >= 500 || status === 408 || status === 429) {
    const retryAfterMs = Number(retryAfter) * 1000 || undefined;
    return new DownloadFault(`${answer} Retry when it has recovered.`, {
      status,
      passing: true,
      retryAfterMs,
    });
  }
  const remedy = [401, 403, 407].includes(status)
    ? 'Let the host read it, and check that the file is there.'
    : "Check that it has this version for the host's OS and architecture.";
  return new DownloadFault(`${answer} ${remedy}`, { status });
}

/** Goes by the error's code alone, since its text may name an address or a path. */
export function asFault(error: unknown): DownloadFault {
  if (error instanceof DownloadFault) return error;
  const { code = 'no error code', syscall = '' } = error as NodeJS.ErrnoException;
  if (DISK_CALLS.includes(syscall) && !CUTS.includes(code)) {
    return new DownloadFault(`it could not be saved (${code}). Make room in the state directory.`);
  }
  if (CERTIFICATE_FAULT.test(code)) {
    return new DownloadFault(
      `its certificate is not trusted (${code}). Renew it, or name its CA with --ca-file.`,
    );
  }
  return new DownloadFault(`${networkCause(code)}. ${CHECK_NETWORK}`, { passing: true });
}

function networkCause(code: string): string {
  if (STALLS.includes(code)) return 'the download stalled';
  if (CUTS.includes(code)) return 'the download was cut off';
  return `it could not be reached (${code})`;
}

export function mebibytes(bytes: number): string {
  return `${Math.ceil(bytes / 2 ** 20)} MiB`;
}
