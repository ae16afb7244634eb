import type { Adapter } from './adapter.js';
import { fluentBit } from './fluent-bit.js';
import { otelcol } from './otelcol.js';
import { refinery } from './refinery.js';
import { telegraf } from './telegraf.js';
import { vector } from './vector.js';

/** By agent type, as the server spells it. */
export const ADAPTERS = new Map<string, Adapter>([
  ['otelcol', otelcol],
  ['vector', vector],
  ['telegraf', telegraf],
  ['fluent-bit', fluentBit],
  ['refinery', refinery],
]);
