import { z } from 'zod';
import { conflict } from '../errors.js';
import { nameSchema } from '../names.js';
import { isNewer, newestFirst, releaseVersionSchema } from '../release/version.js';
import { templateProblem } from './assets.js';

export const executorSchema = z.enum(['manual', 'updater', 'webhook']);
export type Executor = z.infer<typeof executorSchema>;

const templateSchema = z
  .string()
  .max(2000)
  .superRefine((template, context) => {
    const message = templateProblem(template);
    if (message) context.addIssue({ code: 'custom', message });
  });

export const collectorSettingsSchema = z
  .strictObject({
    distribution: nameSchema.default('otelcol-contrib').describe('Whose packages are installed.'),
    version: releaseVersionSchema
      .nullable()
      .default(null)
      .describe('The target. A completed rollout sets it; setting it here changes no agent.'),
    allowDowngrade: z.boolean().default(false),
    executor: executorSchema.default('manual').describe('What carries out an upgrade.'),
    packageUrl: templateSchema
      .refine((template) => template.includes('{version}'), 'It must hold {version}.')
      .nullable()
      .default(null)
      .describe('In place of upstream: a URL with {distribution}, {version}, {os} and {arch}.'),
    checksumUrl: templateSchema
      .nullable()
      .default(null)
      .describe("Likewise. By default, checksums are beside the package, under upstream's names."),
    webhook: nameSchema
      .nullable()
      .default(null)
      .describe("For the webhook executor: one of `executors.webhooks` in the server's settings."),
  })
  .refine(({ executor, webhook }) => executor !== 'webhook' || webhook !== null, {
    path: ['webhook'],
    error: "Name the webhook to call: one of executors.webhooks in the server's settings.",
  });

export type CollectorSettings = z.output<typeof collectorSettingsSchema>;

export const DEFAULT_COLLECTOR: CollectorSettings = collectorSettingsSchema.parse({});

/** `running` are the releases that the fleet's collectors report. */
export function assertNoDowngrade(
  { name, collector }: { name: string; collector: CollectorSettings },
  version: string,
  running: string[],
): void {
  const reference = collector.version ?? newestFirst(running)[0];
  if (collector.allowDowngrade || reference === undefined || !isNewer(reference, version)) return;
  const what = collector.version === null ? 'the newest collector' : 'the target';
  throw conflict(
    'downgrade_not_allowed',
    `${version} is below ${reference}, ${what} of fleet "${name}".`,
    "To go down, turn on the fleet's collector.allowDowngrade.",
  );
}
