import type { Report } from '../report.js';
import type { YamlMap } from '../yaml/tree.js';
import { checkConnectors } from './connectors.js';
import { noteOldNames } from './deprecations.js';
import type { Outline } from './outline.js';
import { OutlineReader } from './read.js';
import { checkWiring } from './wiring.js';

interface Scope {
  /** Whether the collector reads nothing else. */
  isWhole: boolean;
  /** The remedy for a missing section, for those who did not mean it to be whole. */
  otherwise: string;
}

/** Reports on one file or on a merged bundle, and returns its outline. */
export function applyRules(root: YamlMap, report: Report, { isWhole, otherwise }: Scope): Outline {
  const outline = new OutlineReader(report).read(root);
  if (isWhole) {
    checkWiring(outline, report, otherwise);
    checkConnectors(outline, report);
  }
  noteOldNames(outline, report);
  return outline;
}
