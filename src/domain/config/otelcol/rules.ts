import type { Report } from '../report.js';
import type { YamlMap } from '../yaml/tree.js';
import { checkConnectors } from './connectors.js';
import { noteOldNames } from './deprecations.js';
import type { Outline } from './outline.js';
import { OutlineReader } from './read.js';
import { checkWiring, type Remedies } from './wiring.js';

interface Scope extends Remedies {
  /** Whether the collector reads nothing else. */
  isWhole: boolean;
}

/** Reports on one file or on a merged bundle, and returns its outline. */
export function applyRules(root: YamlMap, report: Report, scope: Scope): Outline {
  const outline = new OutlineReader(report).read(root);
  if (scope.isWhole) {
    checkWiring(outline, report, scope);
    checkConnectors(outline, report);
  }
  noteOldNames(outline, report);
  return outline;
}
