import type { ConfigText } from '../dialect.js';
import type { Finding } from '../finding.js';
import type { ConfigLimits } from '../limits.js';
import { locatorFor } from '../source.js';
import { readYaml } from '../yaml.js';
import { isNull, type YamlMap } from '../yaml/tree.js';
import { goYamlProblem } from './go-yaml.js';

const REMEDY = 'A collector config has sections such as "receivers:", "exporters:" and "service:".';

/** The top-level mapping of a collector config. Only a fragment may be empty. */
export function readRoot(
  { body, fragment }: ConfigText,
  limits: ConfigLimits,
): { root: YamlMap } | { error: Finding } {
  const document = readYaml(body, limits);
  if ('error' in document) return document;
  const error = goYamlProblem(body);
  if (error) return { error };
  const { root } = document;
  if (root.kind === 'map') return { root };
  if (!isNull(root)) {
    const message = `The file holds ${root.kind === 'list' ? 'a list' : 'plain text'}. ${REMEDY}`;
    return { error: { code: 'wrong_shape', message, ...locatorFor(body)(root.start) } };
  }
  if (fragment) return { root: { kind: 'map', start: 0, entries: [] } };
  const message = `The file is empty, comments aside. ${REMEDY}`;
  return { error: { code: 'empty_config', message, line: 1, column: 1 } };
}
