import { AgentCapability } from '../../../src/domain/agent/capabilities.js';
import { Inventories } from '../../../src/domain/build/inventory.js';
import { RULES_VERSION } from '../../../src/domain/config/rules.js';
import { sha256 } from '../../../src/domain/hash.js';
import { hashFiles } from '../../../src/domain/offer/content.js';

export const hashOf = (id, key = 'tidegate.yaml') => hashFiles([{ key, body: `text of ${id}` }]);

export const needing = (...components) => ({ requirements: { state: 'derived', components } });

export const aVersion = (id, fields = {}) => ({
  id,
  kind: 'config',
  name: id,
  agentType: 'otelcol',
  partial: false,
  hash: hashOf(id),
  digest: sha256(`text of ${id}`),
  rulesVersion: RULES_VERSION,
  tapPoints: { pipelines: [{ name: 'logs', exporters: ['debug'] }], complete: true },
  ...needing(),
  ...fields,
});

/** Takes `kind/type` names, each with its module after a space if that matters. */
export function componentsOf(lines) {
  const components = {};
  for (const line of lines) {
    const [, kind, type, module = ''] = /^(\w+)\/(\S+)(?: (.*))?$/.exec(line);
    components[`${kind}s`] = { ...components[`${kind}s`], [type]: module };
  }
  return components;
}

export function knownOf(versions, builds = {}) {
  const rows = Object.entries(builds).map(([id, lines]) => ({
    id,
    components: componentsOf(lines),
  }));
  return {
    versions: new Map(versions.map((version) => [version.id, version])),
    builds: new Inventories(rows),
  };
}

export const anAgent = (facts = {}) => ({
  described: true,
  kind: 'collector',
  type: 'otelcol',
  bridgeMode: null,
  capabilities: AgentCapability.AcceptsRemoteConfig | AgentCapability.ReportsRemoteConfig,
  buildId: null,
  fleet: 'edge',
  claim: null,
  pin: null,
  pinVersion: null,
  pinUntil: null,
  variants: [],
  admittedBy: null,
  admissionAttempt: null,
  retryAttempt: 0,
  failures: [],
  goodVersion: null,
  flappingAttempt: null,
  ...facts,
});

export const aPlan = ({ bridge, ...fields } = {}) => ({
  name: 'edge',
  bridge: { manage: false, configKey: 'tidegate.yaml', ...bridge },
  tap: null,
  defaults: new Map([['otelcol', { version: 'default', attempt: 5 }]]),
  rollouts: new Map([['otelcol', { id: 'live', version: 'rolling', allowUnknown: false }]]),
  variants: [],
  ...fields,
});

/** An enabled flag. A variant serves the version of its own name, unless it says otherwise. */
export const aFlag = (name, variants, fields = {}) => ({
  name,
  enabled: true,
  priority: 0,
  allowUnknown: false,
  variants: variants.map((each) => ({
    agentType: 'otelcol',
    version: each.name,
    attempt: 6,
    ...each,
  })),
  ...fields,
});
