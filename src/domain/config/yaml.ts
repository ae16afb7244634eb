import type { Finding } from './finding.js';
import { depthLimit, type ConfigLimits } from './limits.js';
import { TreeBuilder, type Leniency } from './yaml/build.js';
import { readEmittedYaml } from './yaml/emitted.js';
import { parseYaml } from './yaml/parse.js';
import { skimForLimits } from './yaml/skim.js';
import { YamlProblem, emptyScalar, findingOf, type YamlDocument } from './yaml/tree.js';

/** The parser reaches the end of a shorter file soon enough. */
const WORTH_SKIMMING = 32 * 1024;

const UNPRINTABLE = /[^\t\n\r -~\x85\xA0-\uFFFD]/;

/**
 * Reads one YAML document, in time linear in its size, into a tree that keeps source offsets.
 * The caller has ruled out a `storageProblem`. An empty file has a null root.
 */
export function readYaml(
  body: string,
  limits: ConfigLimits,
  leniency: Leniency = {},
): YamlDocument | { error: Finding } {
  try {
    return read(body, { ...limits, maxDepth: depthLimit(limits) }, leniency);
  } catch (problem) {
    if (!(problem instanceof YamlProblem)) throw problem;
    return { error: findingOf(problem, body) };
  }
}

function read(body: string, limits: ConfigLimits, leniency: Leniency): YamlDocument {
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
  if (source.length > WORTH_SKIMMING) skimForLimits(source, limits);
  const { contents, comments } = parseYaml(source, limits.maxDepth);
  if (!contents) return { root: emptyScalar(0), comments };
  return { root: new TreeBuilder(source, limits, leniency).build(contents), comments };
}
