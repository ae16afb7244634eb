import type { ConfigCheck, Finding } from '../config/finding.js';
import type { ConfigLimits } from '../config/limits.js';
import { readDeclaration } from './declarations.js';
import { readDocuments, type Document } from './documents.js';
import type { RepositoryFiles } from './files.js';
import { Findings } from './findings.js';
import { readFleet } from './fleet.js';
import type { DeclaredFleet } from './model.js';
import { Shelf, type CheckedFile } from './shelf.js';
import { isOurs } from './survey.js';
import { tryRules, type Sample, type SampleOutcome } from './trials.js';

export interface Repository {
  /** With any, `fleets` is incomplete, and must not be applied. */
  errors: Finding[];
  warnings: Finding[];
  fleets: DeclaredFleet[];
  samples: SampleOutcome[];
  isEmpty: boolean;
  /** By path. */
  configs: Map<string, CheckedFile>;
  /** By the digest of each draft, so that no text is checked again under a lock. */
  checks: Map<string, ConfigCheck>;
}

/** All that can be said of a revision without a server. `validate`, `plan` and sync share it. */
export function readRepository(files: RepositoryFiles, limits: ConfigLimits): Repository {
  const findings = new Findings();
  const shelf = new Shelf(files.configs, limits, findings);
  const fleets = new Map<string, DeclaredFleet>();
  const samples: Sample[] = [];
  let isWhole = true;

  for (const file of files.declarations) {
    const { documents, error } = readDocuments(file, limits);
    if (error) findings.error(error);
    isWhole &&= !error;
    for (const document of documents.filter(isOurs)) {
      const declared = readDeclaration(document, findings);
      isWhole &&= declared !== undefined;
      if (!declared) shelf.configsOf(document);
      else if (declared.kind === 'SampleAgent') samples.push(sampleOf(declared, document));
      else addOnce(fleets, readFleet(declared, document, { shelf, findings }), findings);
    }
  }

  const outcomes = tryRules([...fleets.values()], samples, findings);
  if (isWhole && fleets.size === 0) {
    const message = 'No YAML file here has "kind: Fleet". Check the folder, or add a fleet.';
    findings.warn({ code: 'no_fleets', message });
  }
  // The fleet that would take a sample may be one that could not be read.
  const warnings = findings.warnings.filter(({ code }) => isWhole || code !== 'sample_unassigned');
  return {
    errors: findings.errors,
    warnings,
    fleets: [...fleets.values()].sort((left, right) => (left.name < right.name ? -1 : 1)),
    samples: outcomes,
    isEmpty: files.isEmpty,
    configs: shelf.checked,
    checks: shelf.checks,
  };
}

function sampleOf({ metadata, spec }: Omit<Sample, 'place'>, document: Document): Sample {
  return { metadata, spec, place: document.placeOf(['metadata', 'name']) };
}

function addOnce(
  fleets: Map<string, DeclaredFleet>,
  fleet: DeclaredFleet,
  findings: Findings,
): void {
  const first = fleets.get(fleet.name)?.place;
  if (!first) return void fleets.set(fleet.name, fleet);
  const message = `Fleet "${fleet.name}" is also declared in ${first.file}:${first.line}. Rename or remove one.`;
  findings.error({ code: 'duplicate_fleet', message, ...fleet.place });
}
