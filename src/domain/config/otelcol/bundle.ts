import type { BundleText } from '../dialect.js';
import { MAX_FINDINGS, type ConfigCheck, type Finding } from '../finding.js';
import type { ConfigLimits } from '../limits.js';
import { Report } from '../report.js';
import { byPosition } from './check.js';
import { withoutDisplaced } from './displaced.js';
import { Erasures } from './erasures.js';
import { mergeRoots } from './merge.js';
import { requiredBy } from './required-by.js';
import { deriveRequirements } from './requirements.js';
import { applyRules } from './rules.js';
import { locatorAcross, readSources, type BundleLocator, type Source } from './sources.js';
import { findTapPoints } from './tap-points.js';
import { checkVariables } from './variables.js';

class BundleReport extends Report {
  override readonly locate: BundleLocator;

  constructor(sources: Source[]) {
    super('');
    this.locate = locatorAcross(sources);
  }
}

/** Checks the config that the supervisor makes of the entries. */
export function checkCollectorBundle(
  { files, partial }: BundleText,
  limits: ConfigLimits,
): ConfigCheck {
  const { sources, errors } = readSources(files, limits);
  const [unread] = errors;
  if (unread) {
    const cause = `In ${unread.file}: ${unread.message}`;
    return {
      errors: errors.slice(0, MAX_FINDINGS),
      notes: [],
      requirements: { state: 'underivable', components: [], cause },
    };
  }

  const root = withoutDisplaced(mergeRoots(sources.map((source) => source.root)));
  const report = new BundleReport(sources);
  const outline = applyRules(root, report, {
    isWhole: !partial,
    otherwise: "mark the bundle as partial if the agent's host has it",
    erasures: new Erasures(sources),
  });
  // Entry by entry, since walking the merged settings would expand their aliases.
  for (const source of sources) checkVariables(source.root, report);
  return {
    errors: inOrder(report.errors, sources),
    notes: inOrder(report.notes, sources),
    requirements: {
      ...deriveRequirements(outline, report.locate),
      requiredBy: requiredBy(outline, sources),
    },
    tapPoints: findTapPoints(root, !partial),
  };
}

function inOrder(findings: Finding[], sources: Source[]): Finding[] {
  const bases = new Map(sources.map(({ key, base }) => [key, base]));
  const rank = ({ file = '' }: Finding): number => bases.get(file) ?? 0;
  return findings.toSorted((a, b) => rank(a) - rank(b) || byPosition(a, b));
}
