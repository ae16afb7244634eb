import { TomlError, parse } from 'smol-toml';
import type { Finding } from './finding.js';
import { depthLimit, type ConfigLimits } from './limits.js';
import { assertNoLoneReturn } from './line-breaks.js';
import { withoutMarker } from './opening.js';
import { applyEdits } from './redaction/mask.js';
import { TomlTracer } from './toml/trace.js';
import { flattenVariables } from './variables.js';
import { YamlProblem, findingOf, type YamlMap } from './yaml/tree.js';

export interface TomlDocument {
  root: YamlMap;
  /** The offsets of lines that are only a variable, and so may hold anything. */
  variableLines: number[];
}

/**
 * Reads TOML, in time linear in its size, into the tree that `readYaml` gives, so that a dialect
 * handles both alike. Variables may stand outside quotes. The library judges the syntax.
 */
export function readToml(body: string, limits: ConfigLimits): TomlDocument | { error: Finding } {
  const source = flattenVariables(withoutMarker(body));
  const tracer = new TomlTracer(source, depthLimit(limits));
  try {
    // Keeping the tree is most of the cost, so a file that is too deep is refused before that.
    new TomlTracer(source, depthLimit(limits), { keepsTree: false }).trace();
    assertNoLoneReturn(body);
    tracer.trace();
    // The library would count a BOM as a column.
    const plain = applyEdits(source, tracer.standIns).replace(/^\uFEFF/, '');
    parse(plain, { integersAsBigInt: 'asNeeded' });
  } catch (problem) {
    if (problem instanceof TomlError) return { error: explain(problem) };
    if (problem instanceof YamlProblem) return { error: findingOf(problem, body) };
    throw problem;
  }
  return { root: tracer.root, variableLines: tracer.variableLines };
}

function explain({ message, line, column }: TomlError): Finding {
  // After its first line, the library's message quotes the file, which may hold a secret.
  const [, cause = ''] = /^Invalid TOML document: (.*)/.exec(message) ?? [];
  if (cause.includes('redefine')) {
    const problem = 'has a duplicate key or table. Join the two, or rename one.';
    return { code: 'duplicate_key', message: `Line ${line} ${problem}`, line, column };
  }
  const remedy = cause.includes('escape')
    ? 'Double the backslash, or use single quotes.'
    : 'Check the quotes and brackets on this line and the one before.';
  const problem = `is not valid TOML: ${cause}. ${remedy}`;
  return { code: 'toml_syntax', message: `Line ${line} ${problem}`, line, column };
}
