import type { Finding } from './finding.js';
import type { ConfigLimits } from './limits.js';
import { locatorFor } from './source.js';
import { TreeBuilder } from './yaml/build.js';
import { readEmittedYaml } from './yaml/emitted.js';
import { parseYaml } from './yaml/parse.js';
import { YamlProblem, emptyScalar, type YamlDocument } from './yaml/tree.js';

/** Reading recurses, so no setting may allow more nesting than the call stack holds. */
const SAFE_DEPTH = 400;

const UNPRINTABLE = /[^\t\n\r -~\x85\xA0-\uFFFD]/;

/**
 * Reads one YAML document, in time linear in its size, into a tree that keeps source offsets.
 * The caller has ruled out a `storageProblem`. An empty file has a null root.
 */
export function readYaml(body: string, limits: ConfigLimits): YamlDocument | { error: Finding } {
  try {
    return read(body, { ...limits, maxDepth: Math.min(limits.maxDepth, SAFE_DEPTH) });
  } catch (problem) {
    if (!(problem instanceof YamlProblem)) throw problem;
    const position = locatorFor(body)(problem.offset);
    const message = `Line ${position.line} ${problem.message}`;
    return { error: { code: problem.code, message, ...position } };
  }
}

function read(body: string, limits: ConfigLimits): YamlDocument {
  const unprintable = body.search(UNPRINTABLE);
  if (unprintable !== -1) {
    const code = body.charCodeAt(unprintable).toString(16).toUpperCase().padStart(4, '0');
    const message = `holds the control character U+${code}, which YAML forbids. Remove it.`;
    throw new YamlProblem('invalid_character', unprintable, message);
  }
  const emitted = readEmittedYaml(body, limits.maxDepth);
  if (emitted) return { root: emitted, comments: [] };

  // The library miscounts the first line's indent after a BOM, and takes a lone CR for text.
  const source = body.replace(/\r(?!\n)/g, '\n').replace(/^\uFEFF/, '\n');
  const { contents, comments } = parseYaml(source, limits.maxDepth);
  const root = contents ? new TreeBuilder(source, limits).build(contents) : emptyScalar(0);
  return { root, comments };
}
