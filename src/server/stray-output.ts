import { createLogger, type Logger } from './logger.js';

export interface Capture {
  log: Logger;
  /** Gives standard output and standard error back. */
  release(): void;
}

/**
 * Turns all that bypasses the logger into log lines: Node's warnings, uncaught errors, and what
 * libraries and worker threads print. The logger itself writes to the descriptor, not the stream.
 */
export function captureStrayOutput(): Capture {
  const log = createLogger('warn');
  process.removeAllListeners('warning').on('warning', ({ name, message }) => {
    log.warn({ source: 'node', warning: name }, message);
  });
  process.on('uncaughtException', (error) => {
    log.fatal({ err: error }, 'Tidegate ends on an error that nothing handled.');
    process.exit(1);
  });

  const releases = (['stdout', 'stderr'] as const).map((source) =>
    divert(process[source], (text) => log.warn({ source }, text)),
  );
  return { log, release: () => releases.forEach((release) => release()) };
}

function divert(stream: NodeJS.WriteStream, write: (text: string) => void): () => void {
  const original = stream.write.bind(stream);
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
    const text = Buffer.from(chunk).toString().trim();
    if (text) write(text);
    const done = rest.at(-1);
    if (typeof done === 'function') process.nextTick(done);
    return true;
  };
  return () => (stream.write = original);
}
