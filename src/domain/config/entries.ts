import { z } from 'zod';
import { distinct, groupBy } from '../collections.js';
import { invalid } from '../errors.js';
import { nameSchema } from '../names.js';

const entryKeySchema = z
  .string()
  .regex(
    /^\w[\w.-]{0,127}$/,
    'A key becomes a file name on the host, never a path. Use up to 128 letters, digits, dots, ' +
      'dashes or underscores, and no dot or dash first.',
  );

export const entriesSchema = z
  .array(z.strictObject({ key: entryKeySchema, config: nameSchema }))
  .min(1, 'A bundle needs an entry: an empty one would stop the agent.')
  .max(100);

export type Entry = z.infer<typeof entriesSchema>[number];

/** In the order in which a collector merges them. */
export function inMergeOrder(entries: Entry[]): Entry[] {
  // On Windows and macOS, keys that differ only in case would be one file.
  for (const [first, second] of groupBy(entries, ({ key }) => key.toLowerCase()).values()) {
    if (!first || !second) continue;
    throw invalid(
      'duplicate_key',
      `Configs "${first.config}" and "${second.config}" both have the key "${second.key}".`,
      'Give each entry a key of its own, and not by case alone.',
    );
  }
  return entries.toSorted((left, right) => (left.key < right.key ? -1 : 1));
}

export function sharedType(configs: { agentType: string }[]): string {
  const [agentType, other] = distinct(configs.map((config) => config.agentType));
  if (agentType !== undefined && other === undefined) return agentType;
  throw invalid(
    'mixed_agent_types',
    `These configs are for ${agentType} and for ${other}, and a bundle serves one agent type.`,
    'Make a bundle for each type.',
  );
}
