import { Failure, Refusal } from './errors.js';
import { shellWord } from './hint.js';
import { promptLine } from './input.js';
import { say } from './say.js';

/** Asks a person to type the phrase that `error` demands. Any other error goes on its way. */
export async function typedPhrase(
  error: unknown,
  given: string | undefined,
  { toDo, undone }: { toDo: string; undone: string },
): Promise<string> {
  const phrase = error instanceof Refusal ? error.problem.phrase : undefined;
  if (!(error instanceof Refusal) || phrase === undefined) throw error;
  if (given !== undefined || !process.stdin.isTTY) {
    throw new Failure(error.message, [`to ${toDo}, add --confirm ${shellWord(phrase)}`]);
  }
  say.warn(error.message);
  const typed = await promptLine('Type the phrase, or nothing to stop: ');
  if (typed.trim() === '') throw new Failure(undone);
  return typed;
}
