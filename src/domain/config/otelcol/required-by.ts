import { distinct, groupBy } from '../../collections.js';
import { Report } from '../report.js';
import { KINDS, textsOf, type Group, type Kind, type Mention, type Outline } from './outline.js';
import { OutlineReader } from './read.js';
import { wiredOnly } from './requirements.js';
import { locatorAcross, type Source } from './sources.js';

type Use = [Kind, Mention];

/** For each component of a merged bundle, the entries that define it, or else that wire it. */
export function requiredBy(merged: Outline, sources: Source[]): Record<string, string[]> {
  const parts = sources.map(({ root }) => new OutlineReader(new Report('')).read(root));
  const definitions = KINDS.flatMap((kind) =>
    contributions(merged, parts, ({ defined }) => defined[kind]).map((id): Use => [kind, id]),
  );
  const enabled = contributions(merged, parts, (outline) => outline.enabledExtensions);
  const wirings = [...wiredOnly(merged), ...enabled.map((id): Use => ['extension', id])];

  const usesOf = new Map([...groupBy(wirings, componentOf), ...groupBy(definitions, componentOf)]);
  const locate = locatorAcross(sources);
  const keysOf = (uses: Use[] = []): string[] => {
    const offsets = uses.map(([, { offset }]) => offset).sort((a, b) => a - b);
    return distinct(offsets.map((offset) => locate(offset).file));
  };
  const components = [...usesOf.keys()].sort();
  return Object.fromEntries(components.map((name) => [name, keysOf(usesOf.get(name))]));
}

/** Every entry's mentions of a group's ids. Those before the group's own place were replaced. */
function contributions(
  merged: Outline,
  parts: Outline[],
  groupOf: (outline: Outline) => Group,
): Mention[] {
  const group = groupOf(merged);
  const kept = textsOf(group);
  const repeated = parts
    .flatMap((part) => groupOf(part).ids)
    .filter(({ text, offset }) => kept.has(text) && offset >= group.offset);
  return [...group.ids, ...repeated];
}

function componentOf([kind, { type }]: Use): string {
  return `${kind}/${type}`;
}
