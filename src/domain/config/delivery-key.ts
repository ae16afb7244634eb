import { dialectOf } from './dialects.js';

/** The file name under which an agent gets a config. Agents choose their parser by it. */
export function deliveryKey(agentType: string, body: string): string {
  return `tidegate.${dialectOf(agentType)?.formatOf(body) ?? 'yaml'}`;
}
