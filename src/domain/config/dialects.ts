import type { Dialect } from './dialect.js';
import { otelcol } from './dialects/otelcol.js';

const DIALECTS = new Map<string, Dialect>([['otelcol', otelcol]]);

export function dialectOf(agentType: string): Dialect | undefined {
  return DIALECTS.get(agentType);
}
