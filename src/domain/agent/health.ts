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
