import { z } from 'zod';
import { DomainError, type ErrorDetail } from './errors.js';
import { nearest } from './nearest.js';

type Issue = z.core.$ZodIssue;

const ISSUES_IN_MESSAGE = 3;

export interface Fault {
  keys: string[];
  message: string;
  isUnknownKey?: boolean;
  /** The known key that an unknown one is nearest to. */
  meant?: string;
}

export function checkInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): { data: z.output<Schema> } | { faults: Fault[] } {
  const result = schema.safeParse(input, { error: describeMissing });
  if (result.success) return { data: result.data };
  return { faults: result.error.issues.flatMap((issue) => faultsOf(issue, schema)) };
}

/** Parses input, or refuses it with each fault's path and, for an unknown key, the nearest one. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  what: string,
): z.output<Schema> {
  const result = checkInput(schema, input);
  if ('data' in result) return result.data;
  const errors = result.faults.map(({ keys, message }) => ({ path: keys.join('.'), message }));
  const summary = errors.slice(0, ISSUES_IN_MESSAGE).map(sentenceOf).join(' ');
  throw new DomainError({
    kind: 'malformed',
    code: 'invalid_request',
    message: `${what} cannot be used. ${summary}`,
    remedy: 'Correct it and try again.',
    errors,
  });
}

function describeMissing(issue: z.core.$ZodRawIssue): string | undefined {
  return issue.input === undefined ? 'This field is required.' : undefined;
}

export function sentenceOf({ path, message }: ErrorDetail): string {
  const sentence = /[.?]$/.test(message) ? message : `${message}.`;
  return path ? `${path}: ${sentence}` : sentence;
}

function faultsOf(issue: Issue, root: z.ZodType): Fault[] {
  const keys = issue.path.map(String);
  if (issue.code === 'invalid_key') return issue.issues.map(({ message }) => ({ keys, message }));
  if (issue.code !== 'unrecognized_keys') return [{ keys, message: issue.message }];
  const known = keysAt(root, issue.path);
  return issue.keys.map((key) => {
    const meant = nearest(key, known);
    const message = `Unknown key. ${adviceOnKey(meant, known)}`;
    return { keys: [...keys, key], message, isUnknownKey: true, meant };
  });
}

function adviceOnKey(meant: string | undefined, known: string[]): string {
  if (meant) return `Did you mean "${meant}"?`;
  return known.length > 0 ? `The known ones are ${known.join(', ')}.` : 'Remove it.';
}

function keysAt(schema: unknown, path: PropertyKey[]): string[] {
  const [step, ...rest] = path;
  if (schema instanceof z.ZodObject) {
    return step === undefined
      ? Object.keys(schema.shape)
      : keysAt(schema.shape[String(step)], rest);
  }
  if (schema instanceof z.ZodPipe) return keysAt(schema.out, path);
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, rest);
  const isWrapper =
    schema instanceof z.ZodOptional ||
    schema instanceof z.ZodNullable ||
    schema instanceof z.ZodDefault ||
    schema instanceof z.ZodPrefault;
  return isWrapper ? keysAt(schema.unwrap(), path) : [];
}
