import { z } from 'zod';

/** A key without a value, as YAML allows it, stands for an empty section. */
export function section<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  return z.preprocess((value) => value ?? {}, z.strictObject(shape));
}
