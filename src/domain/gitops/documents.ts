import type { Finding } from '../config/finding.js';
import type { ConfigLimits } from '../config/limits.js';
import { locatorFor, storageProblem, type Locator } from '../config/source.js';
import { readYaml } from '../config/yaml.js';
import { entriesOf, isNull, type YamlNode, type YamlScalar } from '../config/yaml/tree.js';
import { isObject } from '../patch.js';
import type { Place, RepositoryFile } from './files.js';

/** Nothing but the start of a document can look like this, and its directives belong to it. */
const DOCUMENT_START = /^(?:%.*(?:\r\n?|\n)){0,9}---(?=\s|$)/gm;

const ONLY_TEXT: Finding = {
  code: 'wrong_shape',
  message: 'This is plain text, not a mapping. Start it with apiVersion and kind, or remove it.',
};

export interface Document {
  value: unknown;
  /** Where these keys lead, or the last of them that is there. */
  placeOf: (keys: readonly string[]) => Place;
}

/** The documents of a YAML file that are not blank, up to the first that cannot be read. */
export function readDocuments(
  { path: file, body, problem }: RepositoryFile,
  limits: ConfigLimits,
): { documents: Document[]; error?: Finding } {
  const unreadable = problem ?? storageProblem(body, limits);
  if (unreadable) return { documents: [], error: { ...unreadable, file } };

  const text = body.replace(/^\uFEFF/, '');
  const locate = locatorFor(text);
  const starts = [0, ...[...text.matchAll(DOCUMENT_START)].map(({ index }) => index)];
  // The documents share the limit, or a file of many could expand without one.
  const share = Math.floor(limits.maxExpandedBytes / starts.length);
  const documents: Document[] = [];
  for (const [index, start] of starts.entries()) {
    const source = text.slice(start, starts[index + 1]);
    const maxExpandedBytes = Math.max(share, 8 * source.length);
    const read = readYaml(source, { ...limits, maxExpandedBytes });
    if ('error' in read) {
      return { documents, error: { ...movedDown(read.error, locate(start).line - 1), file } };
    }
    if (isNull(read.root)) continue;
    const document = documentOf(read.root, file, (offset) => locate(start + offset));
    if (read.root.kind === 'scalar') {
      return { documents, error: { ...ONLY_TEXT, ...document.placeOf([]) } };
    }
    documents.push(document);
  }
  return { documents };
}

function movedDown(finding: Finding, lines: number): Finding {
  const line = (finding.line ?? 1) + lines;
  return { ...finding, line, message: finding.message.replace(/^Line \d+/, `Line ${line}`) };
}

function documentOf(root: YamlNode, file: string, locate: Locator): Document {
  return {
    value: valueOf(root),
    placeOf: (keys) => ({ file, ...locate(offsetOf(root, keys, root.start)) }),
  };
}

function offsetOf(node: YamlNode, [key, ...rest]: readonly string[], reached: number): number {
  if (key === undefined || node.kind === 'scalar') return reached;
  if (node.kind === 'list') {
    const item = node.items[Number(key)];
    return item ? offsetOf(item, rest, item.start) : reached;
  }
  const entry = entriesOf(node).find((each) => each.key.text === key);
  return entry ? offsetOf(entry.value, rest, entry.key.start) : reached;
}

function valueOf(node: YamlNode, key?: string): unknown {
  if (node.kind === 'scalar') return scalarOf(node, key);
  if (node.kind === 'list') return node.items.map((item) => valueOf(item));
  const entries = entriesOf(node).map(({ key, value }) => [key.text, valueOf(value, key.text)]);
  return Object.fromEntries(entries);
}

/** `1.10` and `007` stay text, since a selector compares as text. Only a weight is a fraction. */
function scalarOf(node: YamlScalar, key: string | undefined): unknown {
  const { text, style, tag } = node;
  if (tag !== undefined || (style !== 'plain' && style !== 'flow')) return text;
  if (isNull(node)) return null;
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  const isNumber =
    /^-?\d+(\.\d+)?$/.test(text) && (key === 'weight' || String(Number(text)) === text);
  return isNumber ? Number(text) : text;
}

/** The fields of a mapping, and none of anything else. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  return isObject(value) ? value : {};
}
