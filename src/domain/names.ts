import { z } from 'zod';

/** Names of fleets and configs stand in URLs, file names and shell commands as they are. */
export const nameSchema = z
  .string()
  .regex(
    /^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$/,
    'A name has 1 to 100 letters, digits, dots, dashes or underscores, and starts with a letter or digit.',
  );

export const USER_NAME = '[A-Za-z0-9][A-Za-z0-9._@+-]{0,127}';

export const userNameSchema = z
  .string()
  .regex(
    new RegExp(`^${USER_NAME}$`),
    'A user name has 1 to 128 letters, digits or characters of ._@+- and starts with a letter or digit.',
  );

/** A name that is only ever shown. */
export const titleSchema = z
  .string()
  .regex(/^\P{Cc}{1,253}$/u, 'Give 1 to 253 characters of text, on one line.');

export const labelKeySchema = z
  .string()
  .regex(
    /^[A-Za-z0-9][A-Za-z0-9._/-]{0,127}$/,
    'A key has 1 to 128 letters, digits or characters of ._/- and starts with a letter or digit.',
  );

export const labelValueSchema = z.string().max(256);

const MAX_LABELS = 64;

/** The shape of both an enrollment token's labels and an agent's tags. */
export const labelsSchema = z
  .record(labelKeySchema, labelValueSchema)
  .refine((labels) => Object.keys(labels).length <= MAX_LABELS, `Use at most ${MAX_LABELS} keys.`);

export type Labels = Record<string, string>;

export const reasonSchema = z.string().max(2000).optional().describe('Why, for the audit log.');
