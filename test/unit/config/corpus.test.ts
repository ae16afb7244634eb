import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkConfig } from '../../../src/domain/config/check.js';
import { redactConfig } from '../../../src/domain/config/redact.js';

// TIDEGATE_CORPUS names a folder of third-party configs, which are not ours to ship.
const corpus = process.env.TIDEGATE_CORPUS;
const read = (name) => readFileSync(join(corpus, 'configs', name), 'utf8');
const entries = corpus ? Object.entries(JSON.parse(read('expected.json'))) : [];

function verdictOf(body) {
  const { errors, requirements } = checkConfig({ body, agentType: 'otelcol' });
  return {
    valid: errors.length === 0,
    required: requirements.components,
    complete: requirements.state === 'derived',
  };
}

describe.runIf(corpus)('real collector configs', () => {
  test.each(entries.filter(([, { agent }]) => agent === 'otelcol'))(
    '%s gets the expected verdict, redacted or not',
    (name, { valid, required, complete }) => {
      const body = read(name);
      expect(verdictOf(body)).toEqual({ valid, required, complete });
      const redacted = redactConfig(body, { agentType: 'otelcol' });
      expect(verdictOf(redacted.body)).toEqual({ valid, required, complete });
    },
  );
});
