import { z } from 'zod';
import { DomainError } from './errors.js';

export const confirmationSchema = z.object({
  phrase: z.string().describe('What to send as `confirm`.'),
  measurement: z.string().describe('What typing it acknowledges.'),
});

export type Confirmation = z.infer<typeof confirmationSchema>;

export function assertPhrase(
  confirmation: Confirmation,
  typed: string | undefined,
  { message, remedy }: { message: string; remedy: string },
): void {
  if (typed?.trim() === confirmation.phrase) return;
  throw new DomainError({
    kind: 'conflict',
    code: 'confirmation_required',
    message: typed === undefined ? message : `That is not the phrase. ${message}`,
    remedy,
    members: confirmation,
  });
}
