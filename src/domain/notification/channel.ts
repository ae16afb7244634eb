import { z } from 'zod';
import { nameSchema } from '../names.js';
import { httpUrlSchema } from '../url.js';
import { eventPatternSchema, severitySchema } from './events.js';

export const DEFAULT_HEADER_PREFIX = 'X-Tidegate';

export const channelTypeSchema = z.enum(['webhook', 'teams', 'slack']);

/** Something that Tidegate posts to: a channel, or an executor's webhook. */
export const endpointShape = {
  name: nameSchema.describe('Unique in its list.'),
  url: httpUrlSchema.optional().describe('Where to post. Give this or `urlFile`.'),
  urlFile: z.string().min(1).optional().describe('A file with the URL, for one that is a secret.'),
  secretFile: z
    .string()
    .min(1)
    .optional()
    .describe('A file with the key that signs a webhook, of at least 32 bytes.'),
  headerPrefix: z
    .string()
    .regex(/^[A-Za-z][A-Za-z0-9-]{0,63}$/, 'Use letters, digits and dashes, as in X-Acme.')
    .overwrite((prefix) => prefix.replace(/-$/, ''))
    .optional()
    .describe(`What a webhook's headers start with, in place of \`${DEFAULT_HEADER_PREFIX}\`.`),
};

export type Endpoint = z.output<z.ZodObject<typeof endpointShape>>;

export function checkAddress({ url, urlFile }: Endpoint, context: z.RefinementCtx): void {
  if ((url === undefined) !== (urlFile === undefined)) return;
  context.addIssue({ code: 'custom', path: ['url'], message: 'Give either url or urlFile.' });
}

export function namedOnce(plural: string): (list: Endpoint[], context: z.RefinementCtx) => void {
  return (list, context) => {
    for (const [index, { name }] of list.entries()) {
      if (list.findIndex((other) => other.name === name) === index) continue;
      const message = `Two ${plural} are named "${name}". Rename one.`;
      context.addIssue({ code: 'custom', path: [index, 'name'], message });
    }
  };
}

const fieldsSchema = z.strictObject({
  ...endpointShape,
  type: channelTypeSchema.describe('What it is sent.'),
  events: z
    .array(eventPatternSchema)
    .nullish()
    .transform((events) => events ?? [])
    .describe('Names of events. A trailing `*` matches a group. Without any, it gets all.'),
  minSeverity: severitySchema.default('info').describe('It gets no event below this.'),
});

export type Channel = z.output<typeof fieldsSchema>;

const channelSchema = fieldsSchema.superRefine((channel, context) => {
  checkAddress(channel, context);
  for (const key of ['secretFile', 'headerPrefix'] as const) {
    if (channel.type === 'webhook' || channel[key] === undefined) continue;
    const message = 'Only a channel of type webhook has this. Remove it.';
    context.addIssue({ code: 'custom', path: [key], message });
  }
});

export const channelsSchema = z.preprocess(
  (value) => value ?? [],
  z.array(channelSchema).superRefine(namedOnce('channels')),
);
