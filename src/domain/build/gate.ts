import type { Requirements } from '../config/finding.js';
import type { Inventory } from './inventory.js';

/** Requirements as they stand at delivery, and so with the export tap's. */
export interface Needs extends Pick<Requirements, 'state' | 'components' | 'cause'> {
  /** The one among them that only the export tap needs. */
  forTap?: string;
}

export type Fit =
  | { verdict: 'supported' }
  | { verdict: 'missing'; missing: string[] }
  | { verdict: 'unknown'; unknown: 'build' | 'requirements' };

/** Failing to prove a component absent is no evidence that it is there. */
export function fitOf({ state, components }: Needs, build: Inventory | undefined): Fit {
  // Even where the rest is hidden, what a config shows it does need.
  const missing = build?.lacking(components) ?? [];
  if (missing.length > 0) return { verdict: 'missing', missing };
  if (state !== 'derived') return { verdict: 'unknown', unknown: 'requirements' };
  if (!build && components.length > 0) return { verdict: 'unknown', unknown: 'build' };
  return { verdict: 'supported' };
}

export interface Withholding {
  code: 'missing_component' | 'unknown_build' | 'unknown_requirements';
  reason: string;
}

/** Why a flag or a rollout may not give a version to a build, if there is such a reason. */
export function gate(fit: Fit, allowUnknown: boolean): Withholding | undefined {
  if (fit.verdict === 'missing') {
    return { code: 'missing_component', reason: `Its build lacks ${listed(fit.missing)}.` };
  }
  if (fit.verdict === 'supported' || allowUnknown) return undefined;
  const subject = fit.unknown === 'build' ? 'Its build is' : "The version's requirements are";
  return {
    code: `unknown_${fit.unknown}`,
    reason: `${subject} unknown, and allowUnknown is off.`,
  };
}

const NAMES_IN_A_SENTENCE = 5;

export function listed(names: string[]): string {
  const others = names.length - NAMES_IN_A_SENTENCE;
  const shown = names.slice(0, NAMES_IN_A_SENTENCE).join(', ');
  return others > 0 ? `${shown} and ${others} more` : shown;
}
