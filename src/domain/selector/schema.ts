import { RE2JS } from 're2js';
import { z } from 'zod';
import { messageOf } from '../errors.js';

const MAX_KEYS = 64;
const MAX_KEY_LENGTH = 256;
const MAX_TEXT_LENGTH = 1024;
const MAX_LIST_LENGTH = 1000;
/** Counted repeats multiply, so a short expression can still be slow on every agent. */
const MAX_REGEX_STEPS = 5000;

/** Postgres cannot store these in JSON. */
const UNSTORABLE = /[\0\p{Surrogate}]/u;

const textSchema = z
  .string()
  .max(MAX_TEXT_LENGTH, `A value is over ${MAX_TEXT_LENGTH} characters. Shorten it with a "*".`)
  .refine(
    (text) => !UNSTORABLE.test(text),
    'A value holds a NUL character or half a surrogate pair. Remove it, or match it with "?".',
  );

const patternSchema = z.union([textSchema, z.number(), z.boolean()]);

const listSchema = z
  .array(patternSchema)
  .min(1, 'An empty list matches no agent. Add a value, or remove the key.')
  .max(MAX_LIST_LENGTH, `A list has over ${MAX_LIST_LENGTH} values. Use a wildcard or a label.`);

const regexSchema = z.strictObject({
  regex: textSchema.superRefine((source, context) => {
    const problem = source.length > MAX_TEXT_LENGTH ? undefined : regexProblem(source);
    if (problem) context.addIssue({ code: 'custom', message: problem });
  }),
});

const valueMatcherSchema = z.union([patternSchema, listSchema, regexSchema]);

const matcherSchema = z.union(
  [
    ...valueMatcherSchema.options,
    z.strictObject({ not: valueMatcherSchema }),
    z.strictObject({ exists: z.boolean() }),
  ],
  'This is not a matcher. Use a value, a list of values, or one of {regex: "…"}, ' +
    '{not: <value, list or regex>} and {exists: true|false}.',
);

const matchersSchema = z.record(
  z.string(),
  matcherSchema,
  'A selector maps keys to matchers. Write it like {"host.name": "web-*"}.',
);

// Keys are checked on the raw input: a record drops "__proto__", which would widen the selector.
const checkedSelectorSchema = z.preprocess((input: z.input<typeof matchersSchema>, context) => {
  if (typeof input !== 'object' || input === null) return input;
  const keys = Object.keys(input);
  if (keys.length > MAX_KEYS) {
    const message = `A selector has over ${MAX_KEYS} keys. Label the agents and match on that.`;
    context.addIssue({ code: 'custom', message });
    return input;
  }
  for (const key of keys) {
    const message = keyProblem(key);
    if (message) context.addIssue({ code: 'custom', message, path: [key] });
  }
  return input;
}, matchersSchema);

export const selectorSchema = checkedSelectorSchema.meta({
  id: 'Selector',
  description: 'Matches the agents for which every key matches.',
});

/** Rules decide ownership, so they cannot claim everyone or rest on what any operator can edit. */
export const ruleSelectorSchema = checkedSelectorSchema
  .superRefine((selector, context) => {
    const keys = Object.keys(selector);
    if (keys.length === 0) {
      const message = 'An empty rule would claim every agent. Add a key, such as "labels.env".';
      context.addIssue({ code: 'custom', message });
    }
    for (const key of keys.filter((each) => each.startsWith('tags.'))) {
      const message =
        `A rule cannot use "${key}": editing a tag would change who owns the agent. ` +
        'Match on a label or an attribute.';
      context.addIssue({ code: 'custom', message, path: [key] });
    }
  })
  .meta({ id: 'RuleSelector', description: 'A selector with at least one key and no tags.' });

export type Selector = z.infer<typeof selectorSchema>;
export type Matcher = z.infer<typeof matcherSchema>;
export type ValueMatcher = z.infer<typeof valueMatcherSchema>;

function keyProblem(key: string): string | undefined {
  if (key === '') return 'A key is empty. Name an attribute, such as "host.name".';
  if (key.length > MAX_KEY_LENGTH) {
    return `A key is over ${MAX_KEY_LENGTH} characters. Match on a shorter attribute.`;
  }
  if (key === 'labels.' || key === 'tags.') return `"${key}" lacks a name. Write "${key}env".`;
  if (key === '__proto__' || UNSTORABLE.test(key)) {
    return `${JSON.stringify(key)} cannot be a key. Match on another attribute.`;
  }
  return undefined;
}

function regexProblem(source: string): string | undefined {
  try {
    if (RE2JS.compile(source).programSize() <= MAX_REGEX_STEPS) return undefined;
    return `The regex expands to over ${MAX_REGEX_STEPS} steps. Use smaller repeat counts.`;
  } catch (error) {
    return (
      `The regex does not compile (${messageOf(error)}). ` +
      'Use RE2 syntax, which has no lookaround and no backreferences.'
    );
  }
}
