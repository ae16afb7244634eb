import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkConfig } from '../../../src/domain/config/check.js';
import { deliveryKey } from '../../../src/domain/config/delivery-key.js';
import { typeByContent } from '../../../src/domain/config/dialects.js';
import { redactConfig } from '../../../src/domain/config/redact.js';

// TIDEGATE_CORPUS names a folder of third-party configs, which are not ours to ship.
const corpus = process.env.TIDEGATE_CORPUS;
const read = (name) => readFileSync(join(corpus, 'configs', name), 'utf8');
const entries = corpus ? Object.entries(JSON.parse(read('expected.json'))) : [];

const DELIVERED_AS = { yaml: 'tidegate.yaml', toml: 'tidegate.toml', classic: 'tidegate.conf' };

function verdictOf(body, agentType) {
  const { errors, requirements } = checkConfig({ body, agentType });
  return {
    valid: errors.length === 0,
    required: requirements.components,
    complete: requirements.state === 'derived',
  };
}

describe.runIf(corpus)('real configs', () => {
  test.each(entries)('%s gets the expected verdict, redacted or not', (name, label) => {
    const { agent: agentType, valid, required, complete } = label;
    const body = read(name);
    expect(verdictOf(body, agentType)).toEqual({ valid, required, complete });
    const redacted = redactConfig(body, { agentType });
    expect(verdictOf(redacted.body, agentType)).toEqual({ valid, required, complete });
  });

  test.each(entries)('%s is recognised, with its format', (name, { agent, format = 'yaml' }) => {
    expect(typeByContent(read(name)) ?? 'otelcol').toBe(agent);
    expect(deliveryKey(agent, read(name))).toBe(DELIVERED_AS[format]);
  });

  test.each(entries.filter(([, { agent }]) => agent !== 'otelcol'))(
    '%s raises no note',
    (name, { agent }) => {
      expect(checkConfig({ body: read(name), agentType: agent }).notes).toEqual([]);
    },
  );
});
