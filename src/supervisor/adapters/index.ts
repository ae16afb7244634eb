import type { Adapter } from './adapter.js';
import { otelcol } from './otelcol.js';

/** By agent type, as the server spells it. */
export const ADAPTERS = new Map<string, Adapter>([['otelcol', otelcol]]);
