import type { ConfigText } from '../dialect.js';
import { unreadable, type ConfigCheck, type Finding } from '../finding.js';
import type { ConfigLimits } from '../limits.js';
import { Report } from '../report.js';
import { withoutDisplaced } from './displaced.js';
import { deriveRequirements } from './requirements.js';
import { readRoot } from './root.js';
import { applyRules } from './rules.js';
import { findTapPoints } from './tap-points.js';
import { checkVariables } from './variables.js';

/** Checks what holds for every collector build. A component's own settings are the build's. */
export function checkCollectorConfig(text: ConfigText, limits: ConfigLimits): ConfigCheck {
  const read = readRoot(text, limits);
  if ('error' in read) return unreadable(read.error);
  const root = withoutDisplaced(read.root);
  const report = new Report(text.body);
  const isWhole = !text.fragment;
  const outline = applyRules(root, report, {
    isWhole,
    otherwise: 'save this as a fragment if another file has it',
  });
  checkVariables(root, report);
  return {
    errors: report.errors.sort(byPosition),
    notes: report.notes.sort(byPosition),
    requirements: deriveRequirements(outline, report.locate),
    tapPoints: findTapPoints(root, isWhole),
  };
}

export function byPosition(a: Finding, b: Finding): number {
  return (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0);
}
