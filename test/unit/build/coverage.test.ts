import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { coverageOf } from '../../../src/domain/build/coverage.js';
import {
  assertConfirmed,
  confirmationFor,
  coverageWarnings,
} from '../../../src/domain/build/friction.js';
import { knownOf } from '../offer/fixtures.js';

const NEEDS = { state: 'derived', components: ['exporter/kafka', 'processor/transform'] };
const { builds } = knownOf([], {
  full: ['exporter/kafka', 'processor/transform'],
  trimmed: ['processor/transform'],
  bare: ['exporter/debug'],
});

/** Takes the number of agents by build; `silent` ones have reported none. */
function measure(agentsByBuild, needs = NEEDS) {
  const uses = Object.entries(agentsByBuild).map(([build, agents]) => ({
    build: build === 'silent' ? null : build,
    agents,
  }));
  return coverageOf(needs, uses, builds);
}

const codesOf = (agentsByBuild, needs = NEEDS) =>
  coverageWarnings(measure(agentsByBuild, needs), needs).map(({ code }) => code);

describe('coverage', () => {
  test('keeps supported, missing and unknown apart, and says what is missing where', () => {
    expect(measure({ full: 480, trimmed: 12, silent: 8 })).toMatchObject({
      total: 500,
      supported: 480,
      missing: 12,
      unknown: 8,
      missingByComponent: { 'exporter/kafka': 12 },
      builds: [
        { verdict: 'supported' },
        { build: 'trimmed', missing: ['exporter/kafka'] },
        { verdict: 'unknown' },
      ],
    });
  });

  test('counts an agent that lacks two components once, and under each of them', () => {
    expect(measure({ trimmed: 2, bare: 3 })).toMatchObject({
      missing: 5,
      missingByComponent: { 'exporter/kafka': 5, 'processor/transform': 3 },
    });
  });

  test('looks at each build once, however many agents run it', () => {
    const lookUp = vi.spyOn(builds, 'of');
    measure({ full: 20_000, trimmed: 5000 });

    expect(lookUp).toHaveBeenCalledTimes(2);
  });

  test.each(['underivable', 'not_derived'])('never reads %s as "requires nothing"', (state) => {
    const coverage = measure({ full: 3, silent: 1 }, { state, components: [] });

    expect(coverage).toMatchObject({ supported: 0, missing: 0, unknown: 4 });
  });

  test('still finds a build wanting for the part of a config that is visible', () => {
    const coverage = measure({ full: 3, trimmed: 2 }, { ...NEEDS, state: 'underivable' });

    expect(coverage).toMatchObject({ supported: 0, missing: 2, unknown: 3 });
  });

  test('of a version that requires nothing is whole, even where builds are unknown', () => {
    expect(measure({ silent: 4 }, { state: 'derived', components: [] }).supported).toBe(4);
  });

  test('always adds up, and asks for a phrase only if every reported build is wanting', () => {
    const counts = fc.dictionary(
      fc.constantFrom('full', 'trimmed', 'bare', 'silent'),
      fc.integer({ min: 1, max: 99 }),
    );
    const holds = fc.property(counts, (agents) => {
      const coverage = measure(agents);
      expect(coverage.supported + coverage.missing + coverage.unknown).toBe(coverage.total);
      expect(confirmationFor(coverage) !== null).toBe(
        !agents.full && Boolean(agents.trimmed ?? agents.bare),
      );
    });
    fc.assert(holds, { seed: 20_261_225, numRuns: 200 });
  });
});

describe('making a version the default', () => {
  test.each([
    ['full coverage says nothing', { full: 5 }, []],
    ['partial coverage warns', { full: 480, trimmed: 12, silent: 8 }, ['partial_coverage']],
    ['so do some unknown builds', { full: 4, silent: 1 }, ['partial_coverage']],
    ['a fleet where nothing has reported warns', { silent: 500 }, ['unknown_coverage']],
    ['so does an empty one', {}, ['unknown_coverage']],
  ])('%s, and goes ahead', (_rule, agents, codes) => {
    expect(codesOf(agents)).toEqual(codes);
    expect(confirmationFor(measure(agents))).toBeNull();
  });

  test('a warning states the numbers', () => {
    const [{ message }] = coverageWarnings(measure({ full: 480, trimmed: 12, silent: 8 }), NEEDS);

    expect(message).toContain('480/500 supported, 12 missing a component, 8 unknown');
    expect(message).toContain('exporter/kafka on 12 agents');
  });

  test('unknown requirements warn, and never escalate', () => {
    const needs = { state: 'underivable', components: [] };

    expect(codesOf({ bare: 3 }, needs)).toEqual(['unknown_requirements']);
    expect(confirmationFor(measure({ bare: 3 }, needs))).toBeNull();
  });

  test('zero coverage among those that reported takes a phrase, and quotes the measurement', () => {
    const coverage = measure({ trimmed: 480, silent: 20 });
    const measurement =
      'of 500 agents seen: 480 report manifests, none can run this version; 20 unknown';

    expect(confirmationFor(coverage)).toEqual({
      phrase: 'deploy without exporter/kafka',
      measurement,
    });
    expect(() => assertConfirmed(coverage, undefined)).toThrow(measurement);
    expect(() => assertConfirmed(coverage, 'yes')).toThrow('not the phrase');
    expect(assertConfirmed(coverage, 'deploy without exporter/kafka')).toBeUndefined();
  });
});
