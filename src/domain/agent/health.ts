import { z } from 'zod';

export interface HealthNode {
  healthy: boolean;
  status: string;
  error: string;
  components: Record<string, HealthNode>;
}

export const healthNodeSchema: z.ZodType<HealthNode> = z
  .object({
    healthy: z.boolean(),
    status: z.string(),
    error: z.string(),
    get components() {
      return z.record(z.string(), healthNodeSchema);
    },
  })
  .meta({ id: 'Health' });

/** `unknown` is an agent that is online and reports no health. */
export const healthStateSchema = z.enum(['healthy', 'unhealthy', 'unknown', 'offline']);
export type HealthState = z.infer<typeof healthStateSchema>;
