import type { z } from 'zod';
import { positiveDurationSchema as duration, toMillis } from '../duration.js';

const forEver = (what: string): z.ZodOptional<typeof duration> =>
  duration.optional().describe(`${what} Without it, for ever.`);

export const retentionSettingsShape = {
  interval: duration.default('10m').describe('How often to remove what is past its period.'),
  audit: forEver('How long audit events are kept. It needs `retention.proposals`.'),
  rollouts: forEver('How long a rollout is kept after its end.'),
  proposals: forEver('How long a proposal is kept after its end.'),
  tokens: forEver('How long a revoked or expired token stays listed.'),
  notifications: duration.default('30d').describe('How long the log of deliveries reaches back.'),
  idempotencyKeys: duration.default('1d').describe('How long an `Idempotency-Key` is honoured.'),
  changeFeed: duration
    .default('1h')
    .describe('How far a gateway may fall behind before it has to read everything again.'),
};

export type RetentionSettings = z.output<z.ZodObject<typeof retentionSettingsShape>>;

/** What has a period. */
export type Retained = Exclude<keyof RetentionSettings, 'interval'>;

export function checkEvidenceOutlasts(
  { audit, proposals }: RetentionSettings,
  context: z.RefinementCtx,
): void {
  if (audit === undefined) return;
  if (proposals !== undefined && toMillis(proposals) <= toMillis(audit)) return;
  context.addIssue({
    code: 'custom',
    path: ['audit'],
    message:
      "A proposal's audit events stay as long as it does. Set retention.proposals to this period or a shorter one.",
  });
}
