import { AgentCapability } from '../agent/capabilities.js';
import { BRIDGE_MODE, BRIDGE_SERVICE_NAME, profileOf } from '../agent/profile.js';
import type { Attributes } from '../agent/types.js';
import { quote } from '../config/finding.js';
import { compileSelector, type Subject } from '../selector/match.js';
import type { Place } from './files.js';
import type { Findings } from './findings.js';
import { placeIn, type DeclaredFleet } from './model.js';
import { sharedExample } from './overlap.js';
import type { SampleFile } from './schema.js';

export interface Sample extends Pick<SampleFile, 'spec' | 'metadata'> {
  place: Place;
}

export interface SampleOutcome {
  name: string;
  kind: string;
  /** Those whose rules match it. It would join only if there is exactly one. */
  fleets: string[];
}

interface TriedRule {
  fleet: DeclaredFleet;
  match: DeclaredFleet['rules'][number]['match'];
  matches: (agent: Subject) => boolean;
  place: Place;
}

/** Comparing each with each is quadratic. Samples and the server still try those beyond. */
const MOST_RULES_COMPARED = 1000;

const WORKLOAD = 'synthetic-bridge';

const OF_EVERY_BRIDGE = {
  'service.instance.id': '00000000-0000-7000-8000-000000000000',
  'service.version': '0.160.0',
  'host.name': WORKLOAD,
  'os.family': 'linux',
};

const BRIDGES: Record<string, Attributes> = {
  operator: { 'service.name': BRIDGE_SERVICE_NAME },
  standalone: {
    'service.name': WORKLOAD,
    'k8s.namespace.name': WORKLOAD,
    'k8s.workload.name': WORKLOAD,
    'k8s.workload.type': 'deployment',
    'opentelemetry.io/agent.type': 'otel-collector',
  },
};

/** Tries the enabled rules on each other, on the samples, and on a Bridge of each mode. */
export function tryRules(
  fleets: DeclaredFleet[],
  samples: Sample[],
  findings: Findings,
): SampleOutcome[] {
  const rules = fleets.flatMap((fleet) =>
    fleet.rules.flatMap(({ match, enabled }, index): TriedRule[] => {
      const place = placeIn(fleet, `rules.${index}`);
      return enabled ? [{ fleet, match, matches: compileSelector(match), place }] : [];
    }),
  );
  warnOfBridges(rules, samples, findings);
  warnOfOverlaps(rules.slice(0, MOST_RULES_COMPARED), findings);
  return samples.map((sample) => trySample(sample, rules, findings));
}

function subjectOf({ metadata, spec }: Pick<Sample, 'metadata' | 'spec'>): Subject {
  const { attributes, labels, agentType = null } = spec;
  const { kind, type, hostName } = profileOf(
    { identifying: attributes, nonIdentifying: {} },
    {
      capabilities: AgentCapability.AcceptsRemoteConfig,
      tokenType: agentType,
      previousKind: 'unknown',
    },
  );
  const texts = Object.entries(labels).map(([key, value]) => [key, String(value)] as const);
  const name = hostName ?? metadata.name;
  return { id: name, name, kind, type, attributes, labels: Object.fromEntries(texts), tags: {} };
}

function syntheticBridge(mode: string, own: Attributes): Subject {
  const attributes = { ...OF_EVERY_BRIDGE, ...own, [BRIDGE_MODE]: mode };
  return subjectOf({ metadata: { name: WORKLOAD }, spec: { attributes, labels: {} } });
}

function warnOfBridges(rules: TriedRule[], samples: Sample[], findings: Findings): void {
  const bridges = [
    ...Object.entries(BRIDGES).map(([mode, attributes]) => ({
      what: `a Bridge in ${mode} mode`,
      agent: syntheticBridge(mode, attributes),
    })),
    ...samples
      .map((sample) => ({
        what: `the Bridge sample ${quote(sample.metadata.name)}`,
        agent: subjectOf(sample),
      }))
      .filter(({ agent }) => agent.kind === 'bridge'),
  ];
  for (const { fleet, matches, place } of rules) {
    const selected = bridges.filter(({ agent }) => matches(agent)).map(({ what }) => what);
    if (fleet.bridge.manage || selected.length === 0) continue;
    const message =
      `This rule of fleet "${fleet.name}" also matches ${selected.slice(0, 5).join(' and ')}, ` +
      'which would join and stay locked. Add "kind: collector" to it, or match on a label. ' +
      'To send configs to standalone Bridges, set spec.bridge.manage.';
    findings.warn({ code: 'bridge_selected', message, ...place });
  }
}

function warnOfOverlaps(rules: TriedRule[], findings: Findings): void {
  const exampleOf = sharedExample();
  for (const [index, { fleet, match, place }] of rules.entries()) {
    for (const other of rules.slice(0, index)) {
      const example = other.fleet === fleet ? undefined : exampleOf(match, other.match);
      if (example === undefined) continue;
      const message =
        `An agent with ${example} matches this rule of fleet "${fleet.name}" and one of ` +
        `"${other.fleet.name}", and would join neither. Narrow one of them.`;
      findings.warn({ code: 'rules_overlap', message, ...place });
    }
  }
}

function trySample(sample: Sample, rules: TriedRule[], findings: Findings): SampleOutcome {
  const agent = subjectOf(sample);
  const { name } = sample.metadata;
  const matching = rules.filter(({ matches }) => matches(agent));
  const fleets = [...new Set(matching.map(({ fleet }) => fleet.name))];
  if (fleets.length > 1) {
    const rivals = fleets.map((fleet) => `"${fleet}"`).join(' and ');
    const message = `Sample ${quote(name)} matches the rules of ${rivals}, and would join none. Narrow them.`;
    findings.warn({ code: 'rules_overlap', message, ...sample.place });
  }
  // A sample of a Bridge is there to show that no rule takes it.
  if (fleets.length === 0 && agent.kind !== 'bridge') {
    const message = `No rule matches sample ${quote(name)}, so it would get no config. Widen a rule, or remove the sample.`;
    findings.warn({ code: 'sample_unassigned', message, ...sample.place });
  }
  return { name, kind: agent.kind, fleets };
}
