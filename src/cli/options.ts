import { InvalidArgumentError, type Command } from 'commander';
import { Misuse } from './errors.js';

export interface ReadOptions {
  json?: boolean;
}

export interface ListOptions extends ReadOptions {
  limit?: number;
}

export interface ChangeOptions extends ReadOptions {
  reason?: string;
}

export interface WaitOptions extends ChangeOptions {
  wait?: boolean;
  timeout?: string;
}

export function readCommand(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option('--json', "print the API's answer");
}

export function listCommand(parent: Command, usage: string, description: string): Command {
  return readCommand(parent, usage, description).option(
    '--limit <count>',
    'list no more than this many',
    parseCount,
  );
}

export function changeCommand(parent: Command, usage: string, description: string): Command {
  return readCommand(parent, usage, description).option(
    '--reason <text>',
    'why, for the audit log',
  );
}

export function parseCount(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1.');
}

/** For an option that may be repeated. */
export function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** For a `key=value` option that may be repeated. */
export function collectPair(
  text: string,
  earlier: Record<string, string> = {},
): Record<string, string> {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as key=value.');
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}

export async function millisOf(duration: string, flag: string): Promise<number> {
  // Loaded on demand, since zod comes with it.
  const { positiveDurationSchema, toMillis } = await import('../domain/duration.js');
  const { error } = positiveDurationSchema.safeParse(duration);
  if (error) throw new Misuse(`${flag} cannot be "${duration}". ${error.issues[0]?.message}`);
  return toMillis(duration);
}

/** A signal that aborts after `duration`, or never if there is none. */
export async function timeoutSignal(
  duration: string | undefined,
  flag: string,
): Promise<AbortSignal> {
  if (duration === undefined) return new AbortController().signal;
  return AbortSignal.timeout(await timerOf(duration, flag));
}

/** A timer that is set for longer than Node allows would fire at once. */
export async function timerOf(duration: string, flag: string): Promise<number> {
  const longestTimerMs = 2 ** 31 - 1;
  return Math.min(await millisOf(duration, flag), longestTimerMs);
}

/** Undefined if there is no `duration`, for a wait that then chooses its own. */
export async function deadlineOf(
  duration: string | undefined,
  flag: string,
): Promise<AbortSignal | undefined> {
  return duration === undefined ? undefined : timeoutSignal(duration, flag);
}

/** RFC 3339, from a time, a date, or a duration that is counted from now. */
export async function timeOf(
  text: string | undefined,
  flag: string,
  direction: 'ago' | 'ahead',
): Promise<string | undefined> {
  if (text === undefined) return undefined;
  if (/^\d{4}-\d\d-\d\d$/.test(text)) return `${text}T00:00:00Z`;
  if (/^\d{4}-/.test(text)) return text;
  const millis = await millisOf(text, flag);
  return new Date(Date.now() + (direction === 'ago' ? -millis : millis)).toISOString();
}
