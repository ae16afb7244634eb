import { groupBy } from '../../collections.js';
import { entriesOf } from '../yaml/tree.js';
import type { YamlEntry, YamlList, YamlMap } from '../yaml/tree.js';

const EXTENSIONS = '/service/extensions';
const RESOURCE = '/service/telemetry/resource';
const OUTLIVE_ATTRIBUTES = ['schema_url', 'detectors'];

/**
 * Merges as the upstream supervisor does: mappings deeply, while anything else, null included,
 * replaces what came before. A mapping is merged only once it is read, so a check never pays for
 * the components' own settings, however far their aliases expand.
 */
export function mergeRoots(roots: YamlMap[]): YamlMap {
  const written = roots.filter(({ entries }) => entries.length > 0);
  return mergeMaps(written, '');
}

function mergeMaps(maps: YamlMap[], path: string): YamlMap {
  let entries: YamlEntry[] | undefined;
  return {
    kind: 'map',
    start: maps[0]?.start ?? 0,
    get entries() {
      return (entries ??= mergeEntries(maps, path));
    },
  };
}

function mergeEntries(maps: YamlMap[], path: string): YamlEntry[] {
  const layers = maps.map(entriesOf);
  const entries = path === RESOURCE ? withoutClearedAttributes(layers) : layers.flat();
  const rivalsByKey = groupBy(entries, ({ key }) => key.text);
  return [...rivalsByKey].flatMap(
    ([key, rivals]) => settle(rivals, `${path}/${key.replaceAll('/', '//')}`) ?? [],
  );
}

/** The outcome for one key, at the place of the first entry that contributes to it. */
function settle(rivals: YamlEntry[], path: string): YamlEntry | undefined {
  const joinable = path === EXTENSIONS ? ['map', 'list'] : ['map'];
  const last = rivals.at(-1);
  if (!last || !joinable.includes(last.value.kind)) return last;
  const joined = rivals.slice(
    rivals.findLastIndex(({ value }) => value.kind !== last.value.kind) + 1,
  );
  const [first] = joined;
  if (!first || joined.length === 1) return last;

  const values = joined.map(({ value }) => value);
  const maps = values.filter((value) => value.kind === 'map');
  const lists = values.filter((value) => value.kind === 'list');
  return { key: first.key, value: maps.length > 0 ? mergeMaps(maps, path) : union(lists) };
}

function union(lists: YamlList[]): YamlList {
  const seen = new Set<string>();
  const items = lists
    .flatMap((list) => list.items)
    .filter((item) => {
      if (item.kind !== 'scalar') return true;
      const isNew = !seen.has(item.text);
      seen.add(item.text);
      return isNew;
    });
  return { kind: 'list', start: lists[0]?.start ?? 0, items };
}

/**
 * The supervisor merges attributes by name only with those that it adds itself. An entry that
 * declares `attributes` first clears all earlier ones, those written as plain keys too.
 */
function withoutClearedAttributes(layers: YamlEntry[][]): YamlEntry[] {
  const clearing = layers.findLastIndex((layer) =>
    layer.some(({ key }) => key.text === 'attributes'),
  );
  return layers.flatMap((layer, index) =>
    index < clearing ? layer.filter(({ key }) => OUTLIVE_ATTRIBUTES.includes(key.text)) : layer,
  );
}
