import { quote } from '../finding.js';
import { entriesOf, isNull, type YamlNode } from '../yaml/tree.js';
import { SEPARATOR } from './fields.js';
import type { Source } from './sources.js';

/** Tells why something is missing from a merged bundle although one of its entries has it. */
export class Erasures {
  private readonly sources: Source[];
  private readonly children = new Map<YamlNode, Map<string, YamlNode>>();

  constructor(sources: Source[]) {
    this.sources = sources;
  }

  /** Cause and remedy, if a key without a value erased what was at the path, or that id in it. */
  explain(path: string, id?: string): string | undefined {
    let holder: Source | undefined;
    let explanation: string | undefined;
    for (const source of this.sources) {
      const { node, reached } = this.follow(source.root, path.split(SEPARATOR));
      if (!node) continue;
      if (!isNull(node)) {
        if (id !== undefined && !this.child(node, id)) continue;
        holder = source;
        explanation = undefined;
      } else if (holder) {
        explanation ??=
          `${quote(reached.join(SEPARATOR))} has no value in ${source.key}, which erases what ` +
          `${holder.key} has under it. Remove that key from ${source.key}, or fill it in.`;
      }
    }
    return explanation;
  }

  /** Stops early at a key that has no value, or is not there. */
  private follow(root: YamlNode, keys: string[]): { node?: YamlNode; reached: string[] } {
    let node: YamlNode | undefined = root;
    const reached: string[] = [];
    for (const key of keys) {
      if (!node || isNull(node)) break;
      node = this.child(node, key);
      reached.push(key);
    }
    return { node, reached };
  }

  private child(parent: YamlNode, name: string): YamlNode | undefined {
    if (parent.kind !== 'map') return undefined;
    // Indexed once, since every error of a large bundle asks again.
    const children =
      this.children.get(parent) ??
      new Map(entriesOf(parent).map(({ key, value }) => [key.text, value]));
    this.children.set(parent, children);
    return children.get(name);
  }
}
