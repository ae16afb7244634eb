import type { z } from 'zod';
import type { findingSchema, requirementsSchema } from './finding-schema.js';

export type Finding = z.infer<typeof findingSchema>;
export type Requirements = z.infer<typeof requirementsSchema>;

/** The pipelines of a collector config to which the export tap can add its exporter. */
export interface TapPoints {
  /** With names and ids as the config spells them. */
  pipelines: { name: string; exporters: string[] }[];
  /** False when a reference, or the host's part of a partial bundle, may hold more. */
  complete: boolean;
}

export interface ConfigCheck {
  /** The agent would not start on the config. */
  errors: Finding[];
  notes: Finding[];
  requirements: Requirements;
  tapPoints?: TapPoints;
}

/** More than this helps nobody, and a generated file could yield millions. */
export const MAX_FINDINGS = 100;

/** The verdict on a file that could not be read far enough to see any component. */
export function unreadable(error: Finding): ConfigCheck {
  const requirements: Requirements = { state: 'underivable', components: [], cause: error.message };
  return { errors: [error], notes: [], requirements };
}

/** Quotes a user's text for a message, short and without raw control characters. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}
