import { MAX_FINDINGS, type ConfigCheck, type Finding, type Requirements } from './finding.js';

type EntryCheck = ConfigCheck & { key: string };

/** One verdict for a bundle, from those of its entries. */
export function joinChecks(entries: EntryCheck[]): ConfigCheck {
  const findings = (sort: 'errors' | 'notes'): Finding[] =>
    entries
      .flatMap((entry) => entry[sort].map((finding) => ({ ...finding, file: entry.key })))
      .slice(0, MAX_FINDINGS);
  return { errors: findings('errors'), notes: findings('notes'), requirements: unionOf(entries) };
}

function unionOf(entries: EntryCheck[]): Requirements {
  const keysOf = new Map<string, string[]>();
  for (const { key, requirements } of entries) {
    for (const name of requirements.components) {
      const keys = keysOf.get(name);
      if (keys) keys.push(key);
      else keysOf.set(name, [key]);
    }
  }
  const union = { components: [...keysOf.keys()].sort(), requiredBy: Object.fromEntries(keysOf) };
  const gap = entries.find(({ requirements }) => requirements.state !== 'derived');
  if (!gap) return { state: 'derived', ...union };
  return { state: 'underivable', ...union, cause: `In ${gap.key}: ${gap.requirements.cause}` };
}
