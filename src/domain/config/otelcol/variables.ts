import type { Report } from '../report.js';
import { isMergeKey, type YamlNode } from '../yaml/tree.js';
import { SEPARATOR } from './fields.js';

const INNERMOST_REFERENCE = /\$\{([^${}\0]*)\}/g;
const VARIABLE_NAME = /^[a-zA-Z_]\w*$/;
const SCHEME = /^[a-z]{2,}$/;

/** The collector expands references in every value, a regular expression's `${1}` among them. */
export function checkVariables(root: YamlNode, report: Report): void {
  const visited = new Set<YamlNode>();
  const visit = (node: YamlNode, path: string): void => {
    if (visited.has(node)) return;
    visited.add(node);
    if (node.kind === 'list') {
      for (const item of node.items) visit(item, path);
    } else if (node.kind === 'map') {
      for (const { key, value } of node.entries) {
        const inner = path === '' ? key.text : path + SEPARATOR + key.text;
        visit(value, isMergeKey(key) ? path : inner);
      }
    } else if (hasInvalidVariable(node.text)) {
      const message =
        'A reference here names no valid environment variable. Write it as ${env:NAME} or ' +
        '${env:NAME:-default}, or double the "$" if the text is meant as it stands.';
      report.error('invalid_reference', { path, offset: node.start }, () => message);
    }
  };
  visit(root, '');
}

function hasInvalidVariable(text: string): boolean {
  if (!text.includes('${')) return false;
  const references = text.replaceAll('$$', '\0').matchAll(INNERMOST_REFERENCE);
  return [...references].some(([, reference = '']) => {
    const [head = ''] = reference.split(':-', 1);
    if (head.startsWith('env:')) return !VARIABLE_NAME.test(head.slice('env:'.length));
    // Any other scheme is the build's, but `${NAME:-default}` makes one of the variable's name.
    if (head.includes(':')) return false;
    return !VARIABLE_NAME.test(head) || (head !== reference && !SCHEME.test(head));
  });
}
