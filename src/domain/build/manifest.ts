import semver from 'semver';
import { stringify } from 'yaml';
import { distinct, groupBy } from '../collections.js';
import { candidatesIn, chooseModule, chooseRelease, fits } from './module-choice.js';
import type { Candidate, ReportedBuild } from './module-choice.js';
import { newNameOf } from './renames.js';

interface ManifestRequest {
  name: string;
  /** As `kind/type`, old names among them. */
  components: string[];
  builds: ReportedBuild[];
  /** What the fleet serves besides, whose needs `components` may lack. */
  uncounted?: { name: string; reason: string }[];
  olderRules?: boolean;
}

interface Choice {
  component: string;
  module: Candidate;
}

const KINDS = ['receiver', 'processor', 'exporter', 'connector', 'extension'];

const FOR_BOOTSTRAP = 'The supervisor may start the collector on a nop pipeline, to identify it.';
const SUPERVISOR_NEEDS = new Map([
  ['extension/opamp', 'The supervisor talks to the collector through the opamp extension.'],
  ['receiver/nop', FOR_BOOTSTRAP],
  ['exporter/nop', FOR_BOOTSTRAP],
]);

/** An OpenTelemetry Collector Builder manifest, from the modules that agents have reported. */
export function builderManifest(request: ManifestRequest): { manifest: string; unknown: string[] } {
  const { name, components, builds } = request;
  const candidatesFor = candidatesIn(builds);
  const isKnown = (component: string): boolean => candidatesFor(component).length > 0;
  // One module serves both names, and the new name is the stricter need.
  const served = new Set(components.filter(isKnown));
  const required = [...served].filter((component) => !served.has(newNameOf(component) ?? ''));
  const extras = [...SUPERVISOR_NEEDS.keys()].filter((each) => !components.includes(each));

  const release =
    chooseRelease(required.map(candidatesFor)) ?? chooseRelease(extras.map(candidatesFor));
  const choices = [...required, ...extras].flatMap((component) => {
    const module = chooseModule(candidatesFor(component), release);
    return module ? [{ component, module }] : [];
  });
  const unknown = components.filter((component) => !served.has(component));
  const unknownExtras = extras.filter((component) => !isKnown(component));

  const blocks = [
    gaps(request),
    preamble(release, unknown, unknownExtras),
    distribution(name, release),
    ...KINDS.map((kind) => section(kind, atOneVersionEach(choices), release)),
  ];
  const texts = blocks.filter((lines) => lines.length > 0).map((lines) => lines.join('\n'));
  return { manifest: `${texts.join('\n\n')}\n`, unknown };
}

/** In the manifest itself, since that is all that reaches whoever builds from it. */
function gaps({ uncounted = [], olderRules }: ManifestRequest): string[] {
  const lines = olderRules
    ? ['# Older rules derived part of this, so it may list too little.']
    : [];
  if (uncounted.length > 0) {
    lines.push('# This union is incomplete: the build may need more. Not counted in full:');
    // A reason can quote a config, and nothing in it may end the comment.
    const targets = uncounted.map(({ name, reason }) => `#   ${name}: ${reason}`);
    lines.push(...targets.map((line) => line.replace(/[^ -~]/g, '?')));
  }
  return lines;
}

function preamble(release: string | undefined, unknown: string[], extras: string[]): string[] {
  const lines = release ? [`# Build this with release ${release} of the builder.`] : [];
  if (unknown.length > 0) {
    lines.push('# Required, but no agent has reported a module with a version. Add these:');
    lines.push(...unknown.map((component) => `#   ${component.replace(/[^\w/]/g, '?')}`));
  }
  if (extras.length > 0) {
    lines.push('# No agent has reported these either. Add them if a supervisor runs this build:');
    lines.push(
      ...extras.map((component) => `#   ${component}: ${SUPERVISOR_NEEDS.get(component)}`),
    );
  }
  return lines;
}

function distribution(name: string, release: string | undefined): string[] {
  // The builder makes a file name of it.
  const binary = name.replace(/^\W|[^\w.-]/g, '_');
  // Agents report this as their version.
  const version = release && `${release.slice(1)}.0`;
  const dist = { name: binary, version, output_path: `./${binary}` };
  return [stringify({ dist }).trimEnd()];
}

/** A Go program has one version of a module, however many components it provides. */
function atOneVersionEach(choices: Choice[]): Choice[] {
  const byPath = groupBy(choices, ({ module }) => module.path);
  return [...byPath.values()].flatMap((sharing) => {
    const newest = sharing
      .map(({ module }) => module)
      .reduce((a, b) => (semver.gt(b.version, a.version) ? b : a));
    return sharing.map(({ component }) => ({ component, module: newest }));
  });
}

function section(kind: string, choices: Choice[], release: string | undefined): string[] {
  const ofKind = choices.filter(({ component }) => component.startsWith(`${kind}/`));
  const lines = [...groupBy(ofKind, ({ module }) => module)].flatMap(([module, sharing]) => {
    const reasons = distinct(sharing.map(({ component }) => SUPERVISOR_NEEDS.get(component)));
    const remarks = [...reasons, ...cautions(module, release)];
    return [
      ...remarks.map((remark) => `  # ${remark}`),
      `  - gomod: ${module.path} ${module.version}`,
    ];
  });
  return lines.length > 0 ? [`${kind}s:`, ...lines] : [];
}

function cautions(module: Candidate, release: string | undefined): string[] {
  const remarks = module.own ? [] : ["Only another fleet's agents have reported this."];
  if (!fits(module, release)) {
    remarks.push(`This is of release ${module.release}, not ${release}. Align the versions.`);
  }
  return remarks;
}
