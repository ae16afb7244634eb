import { DomainError, messageOf } from '../../domain/errors.js';
import type { Surroundings } from './service.js';

export interface Source<Found> {
  name: string;
  open(): Promise<Found>;
}

/** A source that this machine simply lacks. Unlike a failure, it is not worth a line of output. */
export class Absent extends Error {}

/** A source that the user asked for. Going on with another would put their data elsewhere. */
export class Unanswered extends DomainError {
  constructor(wanted: string, variable: string, cause: unknown) {
    super({
      kind: 'unavailable',
      code: 'outside_service_unavailable',
      message: `Cannot use the ${wanted} that ${variable} names: ${messageOf(cause)}.`,
      remedy: `Start that server or correct ${variable}, or unset it to run an embedded ${wanted}.`,
    });
  }
}

/** Takes the first source that works. If none does, the error says what became of each. */
export async function firstWorking<Found>(
  wanted: string,
  sources: Source<Found>[],
  remedy: string,
  { say }: Surroundings,
): Promise<Found> {
  const tried: string[] = [];
  for (const source of sources) {
    try {
      return await source.open();
    } catch (error) {
      if (error instanceof Unanswered) throw error;
      const reason = messageOf(error);
      tried.push(`  - ${source.name}: ${reason}`);
      if (!(error instanceof Absent)) say(`passing over ${source.name} for ${wanted}: ${reason}`);
    }
  }
  throw new DomainError({
    kind: 'unavailable',
    code: 'embedded_not_found',
    message: `Found no working ${wanted}. Tried:\n${tried.join('\n')}\n`,
    remedy,
  });
}
