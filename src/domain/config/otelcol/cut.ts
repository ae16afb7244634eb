import { isAlias, isMap, isSeq, type ParsedNode } from 'yaml';
import type { ConfigLimits } from '../limits.js';
import type { Span } from '../source.js';
import { readYaml } from '../yaml.js';
import { parseYaml } from '../yaml/parse.js';
import { entriesOf, type YamlNode } from '../yaml/tree.js';
import { forLibrary } from './go-yaml.js';
import { writeYaml } from './write.js';

/** An entry or item as written. */
interface Member extends Span {
  isKept: boolean;
}

/**
 * The text of a pruned tree: `body`, with the rest cut out. Where cutting cannot give that tree,
 * as when it would take an anchor along, the tree is written afresh and the comments are lost.
 */
export function cutDownTo(body: string, kept: YamlNode, limits: ConfigLimits): string {
  const source = forLibrary(body);
  const { contents } = parseYaml(source, limits.maxDepth);
  const cuts = [...cutsIn(source, contents, kept)].sort((a, b) => a.start - b.start);
  let text = '';
  let position = 0;
  for (const { start, end } of cuts) {
    text += body.slice(position, Math.max(position, start));
    position = Math.max(position, end);
  }
  text += body.slice(position);

  const afresh = writeYaml(kept);
  const reread = readYaml(text, limits);
  return 'root' in reread && writeYaml(reread.root) === afresh ? text : afresh;
}

function* cutsIn(source: string, parsed: ParsedNode | null, kept: YamlNode): Generator<Span> {
  const members: Member[] = [];
  if (isMap(parsed) && kept.kind === 'map') {
    const values = new Map(entriesOf(kept).map(({ key, value }) => [key.text, value]));
    for (const { key, value } of parsed.items) {
      const name = 'source' in key ? key.source : '';
      const keptValue = values.get(name);
      if (keptValue) yield* cutsIn(source, value, keptValue);
      const isKept = keptValue !== undefined || name === '<<';
      members.push({ start: key.range[0], end: (value ?? key).range[1], isKept });
    }
  } else if (isSeq(parsed) && kept.kind === 'list') {
    const starts = new Set(kept.items.map(({ start }) => start));
    for (const item of parsed.items) {
      const [start, end] = item.range;
      members.push({ start, end, isKept: starts.has(start) || isAlias(item) });
    }
  } else {
    return;
  }
  if (parsed.flow) yield* flowCuts(members);
  else yield* members.filter(({ isKept }) => !isKept).map((member) => linesOf(source, member));
}

/** A member goes with the comma after it, and the last ones with the comma before them. */
function* flowCuts(members: Member[]): Generator<Span> {
  const lastKept = members.findLastIndex(({ isKept }) => isKept);
  for (const [index, { start, end, isKept }] of members.entries()) {
    if (isKept) continue;
    if (index < lastKept) yield { start, end: members[index + 1]?.start ?? end };
    else yield { start: members[index - 1]?.end ?? start, end };
  }
}

function linesOf(source: string, { start, end }: Span): Span {
  const lineEnd = source.indexOf('\n', Math.max(start, end - 1));
  return {
    start: source.lastIndexOf('\n', start) + 1,
    end: lineEnd === -1 ? source.length : lineEnd + 1,
  };
}
