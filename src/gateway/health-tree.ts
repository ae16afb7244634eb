import type { HealthNode } from '../domain/agent/health.js';
import type { HealthReport } from '../domain/agent/trial.js';
import { redactText } from '../domain/config/redact.js';
import { clip } from '../domain/text.js';
import type { Health } from '../opamp/messages.js';

const MAX_NODES = 5000;
const LONGEST = { name: 256, error: 4000 };

/** An agent's error can quote its config, so it is redacted like one. */
export function cleanError(text: string, length = LONGEST.error): string {
  if (text === '') return text;
  // Cut after redacting, or the cut could make a secret unrecognisable.
  return clip(redactText(text.slice(0, LONGEST.error * 4)), length);
}

/** Leaves out the times, which change with every heartbeat. */
export function healthTreeOf(health: Health, budget = { nodes: MAX_NODES }): HealthNode {
  // Go sends a map in another order each time.
  const children = Object.entries(health.components)
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .slice(0, budget.nodes);
  budget.nodes -= children.length;
  return {
    healthy: health.healthy,
    status: cleanError(health.status, LONGEST.name),
    error: cleanError(health.lastError),
    components: Object.fromEntries(
      children.map(([name, child]) => [clip(name, LONGEST.name), healthTreeOf(child, budget)]),
    ),
  };
}

export function healthReportOf(tree: HealthNode, startTime: bigint): HealthReport {
  return {
    healthy: tree.healthy,
    status: tree.status,
    error: tree.healthy ? '' : firstError(tree) || statusAsError(tree),
    startTime: startTime === 0n ? null : startTime.toString(),
  };
}

function statusAsError({ status }: HealthNode): string {
  return /error/i.test(status) ? status : '';
}

function firstError(node: HealthNode): string {
  if (node.error !== '') return node.error;
  const ill = Object.values(node.components).filter((child) => !child.healthy);
  return ill.map(firstError).find((error) => error !== '') ?? '';
}
