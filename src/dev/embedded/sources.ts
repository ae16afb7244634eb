import { DomainError, messageOf } from '../../domain/errors.js';
import type { Surroundings } from './service.js';

export interface Source<Found> {
  name: string;
  open(): Promise<Found>;
}

/** A source that this machine simply lacks. Unlike a failure, it is not worth a line of output. */
export class Absent extends Error {}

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
