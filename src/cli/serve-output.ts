import { DomainError, messageOf } from '../domain/errors.js';
import { EXIT } from './report.js';

/**
 * Makes all that `run` writes JSON lines, its failure included. Only a fault in the settings is
 * told as by any other command, since the person who wrote them is reading.
 */
export async function withJsonOutput(
  run: (setLevel: (level: string) => void) => Promise<void>,
): Promise<void> {
  const { captureStrayOutput } = await import('../server/stray-output.js');
  const capture = captureStrayOutput();
  const { log } = capture;
  try {
    await run((level) => (log.level = level === 'silent' ? 'fatal' : level));
  } catch (error) {
    const refusal = error instanceof DomainError ? error : undefined;
    if (refusal?.kind === 'malformed' || refusal?.kind === 'invalid') {
      capture.release();
      throw error;
    }
    log.fatal(refusal ? { code: refusal.code } : { err: error }, messageOf(error));
    process.exit(EXIT.failed);
  }
}
