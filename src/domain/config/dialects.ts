import type { Dialect } from './dialect.js';
import { fluentBit } from './dialects/fluent-bit.js';
import { otelcol } from './dialects/otelcol.js';
import { refinery } from './dialects/refinery.js';
import { telegraf } from './dialects/telegraf.js';
import { vector } from './dialects/vector.js';

/** Where two types could claim a file, the earlier one gets it. */
const DIALECTS = {
  otelcol,
  vector,
  telegraf,
  'fluent-bit': fluentBit,
  refinery,
} satisfies Record<string, Dialect>;

type AgentType = keyof typeof DIALECTS;

export const AGENT_TYPES = Object.keys(DIALECTS) as AgentType[];

export function dialectOf(agentType: string): Dialect | undefined {
  return Object.hasOwn(DIALECTS, agentType) ? DIALECTS[agentType as AgentType] : undefined;
}

export function typeByContent(body: string): AgentType | undefined {
  return AGENT_TYPES.find((type) => DIALECTS[type].recognises(body));
}

export function typeByExtension(fileName: string): AgentType | undefined {
  const name = fileName.toLowerCase();
  return AGENT_TYPES.find((type) => DIALECTS[type].extensions.some((end) => name.endsWith(end)));
}

/** The text that is stored, and so delivered, for what a person gave. */
export function textToSave(agentType: string, body: string): string {
  return dialectOf(agentType)?.tidy?.(body) ?? body;
}
