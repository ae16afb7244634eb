import type { TapPoints } from '../finding.js';
import { entriesOf, isNull, type YamlMap, type YamlNode } from '../yaml/tree.js';
import { isReference, nest } from './fields.js';

/** One of the values that a config gives for a path. */
interface Setting {
  value: YamlNode;
  /** Whether a key such as `a::b` is on the way to it. */
  isJoined: boolean;
}

/**
 * The pipelines whose exporters a later, nested entry can safely repeat. The supervisor keeps a
 * key such as `a::b` apart from a nested `a`, and the collector often lets the joined key win.
 */
export function findTapPoints(root: YamlMap, isWhole: boolean): TapPoints {
  const top = settingsUnder([{ value: root, isJoined: false }]);
  const service = top.get('service') ?? [];
  const section = settingsUnder(service).get('pipelines') ?? [];
  const exporters = top.get('exporters') ?? [];
  // The tap defines an exporter too, which some collectors would let displace the joined keys.
  const isDisplaced = exporters.some(({ isJoined }) => isJoined);
  if (isDisplaced || ![...exporters, ...service, ...section].every(isOpen)) {
    return { pipelines: [], complete: false };
  }

  const all = [...settingsUnder(section)];
  const pipelines = all.flatMap(([name, pipeline]) => {
    const ids = visibleExporters(pipeline);
    return ids ? [{ name, exporters: ids }] : [];
  });
  return { pipelines, complete: isWhole && pipelines.length === all.length };
}

function visibleExporters(pipeline: Setting[]): string[] | undefined {
  const [list, rival] = settingsUnder(pipeline).get('exporters') ?? [];
  if (!pipeline.every(isOpen) || rival || list?.isJoined) return undefined;
  if (list?.value.kind !== 'list') return undefined;
  const { items } = list.value;
  const ids = items.flatMap((item) =>
    item.kind === 'scalar' && !isNull(item) && !isReference(item) ? [item.text] : [],
  );
  return ids.length > 0 && ids.length === items.length ? ids : undefined;
}

/** Whether a later mapping adds to the value, and loses nothing of it. */
function isOpen({ value }: Setting): boolean {
  return value.kind === 'map' || isNull(value);
}

function settingsUnder(parents: Setting[]): Map<string, Setting[]> {
  const byKey = new Map<string, Setting[]>();
  for (const parent of parents) {
    if (parent.value.kind !== 'map') continue;
    for (const entry of entriesOf(parent.value)) {
      const { key, value } = nest(entry);
      const settings = byKey.get(key.text) ?? [];
      settings.push({ value, isJoined: parent.isJoined || key.text !== entry.key.text });
      byKey.set(key.text, settings);
    }
  }
  return byKey;
}
