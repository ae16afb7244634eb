import { z } from 'zod';
import { nameSchema } from '../names.js';
import { httpUrlSchema } from '../url.js';
import { eventPatternSchema, severitySchema } from './events.js';

export const DEFAULT_HEADER_PREFIX = 'X-Tidegate';

export const channelTypeSchema = z.enum(['webhook', 'teams', 'slack']);

const fieldsSchema = z.strictObject({
  name: nameSchema.describe('Unique among the channels.'),
  type: channelTypeSchema.describe('What it is sent.'),
  url: httpUrlSchema.optional().describe('Where to post. Give this or `urlFile`.'),
  urlFile: z.string().min(1).optional().describe('A file with the URL, for one that is a secret.'),
  secretFile: z
    .string()
    .min(1)
    .optional()
    .describe('A file with the key that signs a webhook, of at least 32 bytes.'),
  events: z
    .array(eventPatternSchema)
    .nullish()
    .transform((events) => events ?? [])
    .describe('Names of events. A trailing `*` matches a group. Without any, it gets all.'),
  minSeverity: severitySchema.default('info').describe('It gets no event below this.'),
  headerPrefix: z
    .string()
    .regex(/^[A-Za-z][A-Za-z0-9-]{0,63}$/, 'Use letters, digits and dashes, as in X-Acme.')
    .overwrite((prefix) => prefix.replace(/-$/, ''))
    .optional()
    .describe(`What a webhook's headers start with, in place of \`${DEFAULT_HEADER_PREFIX}\`.`),
});

export type Channel = z.output<typeof fieldsSchema>;

const channelSchema = fieldsSchema.superRefine((channel, context) => {
  const refuse = (key: keyof Channel, message: string): void =>
    context.addIssue({ code: 'custom', path: [key], message });
  if ((channel.url === undefined) === (channel.urlFile === undefined)) {
    refuse('url', 'Give either url or urlFile.');
  }
  for (const key of ['secretFile', 'headerPrefix'] as const) {
    if (channel.type === 'webhook' || channel[key] === undefined) continue;
    refuse(key, 'Only a channel of type webhook has this. Remove it.');
  }
});

export const channelsSchema = z.preprocess(
  (value) => value ?? [],
  z.array(channelSchema).superRefine((channels, context) => {
    for (const [index, { name }] of channels.entries()) {
      if (channels.findIndex((other) => other.name === name) === index) continue;
      const message = `Two channels are named "${name}". Rename one.`;
      context.addIssue({ code: 'custom', path: [index, 'name'], message });
    }
  }),
);
