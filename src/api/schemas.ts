import { z } from 'zod';

export const timeSchema = z.iso
  .datetime({
    offset: true,
    error: 'Write a time as in RFC 3339, such as 2030-01-31T12:00:00Z.',
  })
  .refine((time) => !time.startsWith('0000'), 'Years count from 0001.');

export const dryRunSchema = z.boolean().optional().describe('Only check and preview.');

export const booleanQuery = z.stringbool('Give true or false.').optional();

export const pageQuery = {
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  cursor: z.string().optional().describe('The `next` of the previous page.'),
};

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; total: z.ZodNumber; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), total: z.number(), next: z.string().nullable() });
}

export function timeOf(date: Date | null): string | null {
  return date?.toISOString() ?? null;
}

export const plannedWavesSchema = z
  .array(z.object({ number: z.number(), agents: z.number(), approval: z.boolean() }))
  .describe('As they would fall if nobody came or went.');
