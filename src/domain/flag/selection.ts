import { distinct } from '../collections.js';
import { sha256 } from '../hash.js';
import { compileSelector, selectorKeys, type Subject } from '../selector/match.js';
import type { Flag } from './schema.js';

export function variantKey(flag: string, variant: string): string {
  return `${flag}/${variant}`;
}

/** Where an agent stands in a flag, from 0 up to 100. Changing this would reshuffle every flag. */
export function positionIn(flag: string, agentId: string): number {
  return (parseInt(sha256(`${flag}/${agentId}`).slice(0, 12), 16) / 2 ** 48) * 100;
}

/** The keys that these flags' selectors look at. */
export function flagKeys(flags: Flag[]): string[] {
  const variants = flags.flatMap((flag) => flag.variants);
  return distinct(variants.flatMap(({ match }) => selectorKeys(match ?? {})));
}

/** Gives the keys of the variants whose match and weight select an agent. The gate comes later. */
export function compileSelection(flags: Flag[]): (agent: Subject) => string[] {
  const selections = flags.map(compileFlag);
  return (agent) => selections.flatMap((select) => select(agent)).sort();
}

function compileFlag({ name: flag, variants }: Flag): (agent: Subject) => string[] {
  const compiled = variants.map(({ name, agentType, match, weight }) => ({
    key: variantKey(flag, name),
    agentType,
    matches: compileSelector(match ?? {}),
    weight,
  }));
  return (agent) => {
    const position = positionIn(flag, agent.id);
    const selected: string[] = [];
    // Only the variants that it matches take up shares, so each region can be split in full.
    let taken = 0;
    for (const { key, agentType, matches, weight } of compiled) {
      if (agentType !== agent.type || !matches(agent)) continue;
      const isInShare = weight === undefined || (position >= taken && position < taken + weight);
      if (isInShare) selected.push(key);
      taken += weight ?? 0;
    }
    return selected;
  };
}
