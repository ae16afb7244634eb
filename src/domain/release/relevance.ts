import { knownNames, namesOf, resembles } from './component-names.js';
import { meaningOf, namesMentioned, type Meaning } from './labels.js';
import type { Entry } from './model.js';

export interface Relevance {
  /** `unrelated`: it names components, and the fleet uses none of them. */
  to: 'used' | 'everyone' | 'unrecognised' | 'unrelated';
  /** As the fleet's configs spell them. */
  affects: string[];
}

/** By component, the paths of the modules that it was built from. */
export type UsedComponents = ReadonlyMap<string, string[]>;

export type Judge = (entry: Pick<Entry, 'components' | 'text' | 'notes'>) => Relevance;

/** Every collector that we know of has it, since the supervisor adds it to each config. */
const OPAMP_EXTENSION = 'extension/opamp';

/**
 * Sets an entry aside only if each of its labels is plainly some other component.
 * `built` are the components of all reported builds.
 */
export function judgeFor(used: UsedComponents, built: string[] = []): Judge {
  const spellings = [...used].map(([name, modules]) => ({ name, all: namesOf(name, modules) }));
  const usedNames = spellings.flatMap(({ all }) => [...all]);
  const known = knownNames(built);
  const mayMeanUsed = ({ names }: Meaning): boolean =>
    !names.some((name) => known.has(name)) &&
    names.some((name) => usedNames.some((usedName) => resembles(name, usedName)));

  return (entry) => {
    const meanings = entry.components.map(meaningOf);
    const isOnComponents = meanings.length > 0 && meanings.every(({ of }) => of === 'component');
    const named = meanings.flatMap(({ names }) => names);
    const names = isOnComponents ? named : [...named, ...namesMentioned(entry)];
    const matches = spellings.filter(({ all }) => names.some((name) => all.has(name)));
    const affects = matches.map(({ name }) => name).sort();

    if (affects.length > 0) return { to: 'used', affects };
    if (named.includes(OPAMP_EXTENSION)) return { to: 'everyone', affects };
    if (isOnComponents && !meanings.some(mayMeanUsed)) return { to: 'unrelated', affects };
    const isShared = meanings.some(({ of }) => of === 'everyone');
    return { to: isShared ? 'everyone' : 'unrecognised', affects };
  };
}
