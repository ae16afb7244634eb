import { expect, onTestFailed, test } from 'vitest';
import { casesIn, REQUIRED_CASES } from '../support/governance/cases.js';
import { matchingModel } from '../support/governance/comparison.js';
import { nextSteps } from '../support/governance/generate-steps.js';
import { expectGovernedChangesApproved, readAudit } from '../support/governance/invariants.js';
import { expectOneOwnerAtATime } from '../support/governance/invariants.js';
import { expectOnlyFreshProposalsRan } from '../support/governance/invariants.js';
import { outcomesOf } from '../support/governance/model-outcomes.js';
import { initialModel, ZONES } from '../support/governance/model.js';
import { seededRandom } from '../support/governance/random.js';
import { System } from '../support/governance/system.js';
import { showLogsOnFailure, useStack } from '../support/stack.js';

// GOVERNANCE_SEED picks another run, and GOVERNANCE_TURNS makes it longer. A seed gives the same
// steps for as long as its races have the same winners.
const SEED = process.env.GOVERNANCE_SEED ?? '6';
const FEWEST_TURNS = Number(process.env.GOVERNANCE_TURNS ?? 100);
// Since races steer it, a run goes on until it has met every required case.
const MOST_TURNS = FEWEST_TURNS + 1000;
const TIMEOUT_MS = MOST_TURNS * 1000;

const stack = useStack();

async function startRun() {
  const system = new System(stack);
  const log = [];
  const met = new Set();
  showLogsOnFailure(stack);
  onTestFailed(() => console.error([`GOVERNANCE_SEED=${SEED}`, ...log].join('\n')));

  const run = {
    system,
    model: initialModel(),
    unmetCases: () => REQUIRED_CASES.filter((name) => !met.has(name)),
    /** Sends the steps at once, and holds the answers and all that follows against the model. */
    async takeTurn(steps) {
      log.push(steps.map((step) => JSON.stringify(step)).join(' with '));
      const answers = await system.perform(steps);
      log.push(`  → ${answers.join(' and ')} ${system.refusals.join(' ')}`);

      const { models, objections } = outcomesOf(run.model, steps, answers);
      expect(models.length, objections.join(' ')).toBeGreaterThan(0);
      const next = await matchingModel(system, models);
      for (const name of casesIn(run.model, steps, answers, next)) met.add(name);
      run.model = next;
    },
  };
  await system.setUp(run.model);
  return run;
}

test(
  'however changes interleave, an agent has one owner, and nothing stale or unapproved runs',
  { timeout: TIMEOUT_MS },
  async () => {
    const random = seededRandom(SEED);
    const run = await startRun();
    for (const zone of ZONES) {
      const agents = [`first-${zone}`, `second-${zone}`];
      await run.takeTurn(agents.map((agent) => ({ id: agent, kind: 'connect', agent, zone })));
    }

    for (let turn = 1; turn <= MOST_TURNS; turn++) {
      await run.takeTurn(nextSteps(run.model, random, turn));
      if (turn >= FEWEST_TURNS && run.unmetCases().length === 0) break;
    }

    const { system, model } = run;
    const events = await readAudit(system);
    await expectOneOwnerAtATime(system, events);
    await expectOnlyFreshProposalsRan(system, model, events);
    expectGovernedChangesApproved(system, model, events);
    expect(run.unmetCases()).toEqual([]);
  },
);
