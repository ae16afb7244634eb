import { z } from 'zod';
import { nearest } from '../nearest.js';

export const severitySchema = z.enum(['info', 'warning', 'critical']);
export type Severity = z.infer<typeof severitySchema>;

export const SEVERITIES = {
  'release.new': 'info',
  'release.breaking': 'warning',
  'rollout.started': 'info',
  'rollout.waiting_approval': 'warning',
  'rollout.paused': 'warning',
  'rollout.failed': 'critical',
  'rollout.completed': 'info',
  'rollout.rolled_back': 'warning',
  'rollout.rollback_failed': 'critical',
  'proposal.waiting_approval': 'warning',
  'proposal.completed': 'info',
  'proposal.failed': 'critical',
  'config.failed': 'warning',
  'gitops.sync_failed': 'warning',
  'notification.test': 'info',
} as const satisfies Record<string, Severity>;

export type EventName = keyof typeof SEVERITIES;

/** What a channel can ask for. A test message goes to one channel, whatever its filters. */
const EVENTS = Object.keys(SEVERITIES).filter((name) => name !== 'notification.test');

function matches(pattern: string, event: string): boolean {
  return pattern.endsWith('*') ? event.startsWith(pattern.slice(0, -1)) : event === pattern;
}

/** A pattern that can never match would silence a channel without anyone noticing. */
export const eventPatternSchema = z.string().superRefine((pattern, context) => {
  if (EVENTS.some((event) => matches(pattern, event))) return;
  const groups = EVENTS.map((event) => event.replace(/\..*/, '.*'));
  const meant = nearest(pattern, [...EVENTS, ...groups]);
  const advice = meant ? `Did you mean "${meant}"?` : `The events are ${EVENTS.join(', ')}.`;
  context.addIssue({ code: 'custom', message: `No event matches this. ${advice}` });
});

export function wants(
  { events, minSeverity }: { events: string[]; minSeverity: Severity },
  event: EventName,
): boolean {
  const { options } = severitySchema;
  if (options.indexOf(SEVERITIES[event]) < options.indexOf(minSeverity)) return false;
  return events.length === 0 || events.some((pattern) => matches(pattern, event));
}
