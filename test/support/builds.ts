import { createHash } from 'node:crypto';
import { BUILDS } from '../../src/dev/simulation/builds.js';
import { SUPERVISOR_CAPABILITIES } from '../../src/dev/simulation/agent.js';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { componentsOf } from '../unit/offer/fixtures.js';

// Options for simulated agents. All three can run `aConfig`, and only the first `aKafkaConfig`.
export const WITH_KAFKA = { build: BUILDS.contrib };
export const WITHOUT_KAFKA = { build: BUILDS.core };
export const UNKNOWN_BUILD = {
  capabilities: SUPERVISOR_CAPABILITIES & ~AgentCapability.ReportsAvailableComponents,
};

/** What a raw agent says of a build that can run `aConfig`, and has these components too. */
export function buildReport(...lines) {
  const components = componentsOf([
    'receiver/otlp',
    'processor/attributes',
    'exporter/debug',
    ...lines,
  ]);
  const hash = createHash('sha256').update(JSON.stringify(components)).digest();
  return { availableComponents: { hash, components } };
}

/** The same as a first report has it: only the hash. */
export function hashOnly({ availableComponents: { hash } }) {
  return { availableComponents: { hash } };
}
