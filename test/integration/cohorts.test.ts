import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { judgeMember } from '../../src/commands/rollouts/hearing.js';
import { ineligibility } from '../../src/domain/offer/eligibility.js';
import { judgeTarget } from '../../src/domain/rollout/judge-target.js';
import { compileSelector } from '../../src/domain/selector/match.js';
import { selectorSchema } from '../../src/domain/selector/schema.js';
import { formatSelector } from '../../src/domain/selector/text.js';
import { readAgentGroups } from '../../src/store/agent-groups.js';
import { FACTS, WITH_ADMISSION } from '../../src/store/agent-sql.js';
import { readSubjects } from '../../src/store/agents.js';
import { openDatabase } from '../../src/store/database.js';
import { readObservedTargets } from '../../src/store/evidence.js';
import { readMembers } from '../../src/store/members.js';
import { getRollout } from '../../src/store/rollouts.js';
import { aFleet } from '../support/fleet.js';
import { aRawAgent } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';

// The short cuts that large fleets need must give what the long way gives.

const stack = useStack({ processes: ['api,gateway'] });
let database;

beforeAll(async () => {
  database = await openDatabase(stack.databaseUrl);
});
afterAll(() => database?.destroy());

/** In a transaction that is undone. */
async function tryOut(work) {
  const runner = database.createQueryRunner();
  await runner.startTransaction();
  try {
    return await work(runner.manager);
  } finally {
    await runner.rollbackTransaction();
    await runner.release();
  }
}

describe('agents that are read as one', () => {
  /** For each thing that is read from only one of them, a change to that alone. */
  const CHANGES = {
    agents: {
      fleet: 'fleet = NULL',
      type: `type = 'vector'`,
      kind: `kind = 'unknown'`,
      described: 'described = false',
      bridgeMode: `bridge_mode = 'operator'`,
      claim: `claim = '{"proposal": "p"}'`,
      pin: `pin = 'keep'`,
      pinVersion: `pin_version = 'v'`,
      pinUntil: `pin_until = 'supported'`,
      variants: `variants = '{flag/variant}'`,
      retryAttempt: 'retry_attempt = 7',
      reportedVersion: `service_version = '9'`,
      collectorVersion: `attributes = attributes || '{"service.version": "9"}'`,
      platform: `attributes = attributes || '{"os.type": "plan9"}'`,
      architecture: `attributes = attributes || '{"host.arch": "mips"}'`,
    },
    agent_status: {
      online: 'connected = false',
      gateway: `gateway_id = 'gone'`,
      healthy: 'healthy = NULL',
      health: 'healthy = false',
      capabilities: 'capabilities = 1',
      failures: `failures = '[{"hash": "h", "attempt": 1, "error": "no"}]'`,
      goodVersion: `good_version = 'v'`,
      flappingAttempt: 'flapping_attempt = 7',
      buildId: `build_id = 'b'`,
      componentsHash: `components_hash = 'c'`,
      reportedHash: `reported_hash = 'h'`,
      reportedState: `reported_state = 'failed'`,
    },
  };
  const READ_FOR_EACH = ['id', 'ids', 'count', 'name', 'labels', 'tags', 'attributes', 'cutOffAt'];
  const OF_A_ROLLOUT = ['admittedBy', 'admissionAttempt', 'taken', 'listedIn'];

  test('part as soon as they differ in anything that is read', async () => {
    const fleet = await aFleet(stack);
    const agents = [await aRawAgent(fleet), await aRawAgent(fleet)];
    await fleet.hasStats({ healthy: 2 });
    const groupsIn = async (db) => {
      const groups = await readAgentGroups(db, {}, { sample: 'all' });
      return groups.filter(({ ids }) => agents.some(({ id }) => ids.includes(id)));
    };

    const [group, ...others] = await groupsIn(database.manager);
    expect([group.count, others]).toEqual([2, []]);
    const rollout = { id: 'none', fleet: fleet.name, agentType: 'otelcol' };
    const [member] = await readMembers(database.manager, rollout, []);
    const known = [
      ...Object.values(CHANGES).flatMap(Object.keys),
      ...READ_FOR_EACH,
      ...OF_A_ROLLOUT,
    ];
    expect(known).toEqual(expect.arrayContaining(Object.keys({ ...group, ...member })));

    for (const [table, changes] of Object.entries(CHANGES)) {
      for (const change of Object.values(changes)) {
        const key = table === 'agents' ? 'id' : 'agent_id';
        const groups = await tryOut(async (db) => {
          await db.query(`UPDATE ${table} SET ${change} WHERE ${key} = $1`, [agents[0].id]);
          return groupsIn(db);
        });
        expect(groups.length, change).toBe(2);
      }
    }
  });

  test('stay one when only the text of their failure differs, which is still listed for each', async () => {
    const agents = ['one', 'other'].map((fail) => ({ behaviour: () => ({ fail }) }));
    const fleet = await aFleet(stack, { agents });
    await fleet.deploy('bad');
    await fleet.hasStats({ failing: 2 });

    const groups = await readAgentGroups(database.manager, { fleets: [fleet.name] });
    const { items } = await stack.api.get(`/agents/failures?fleet=${fleet.name}`);

    expect(groups).toMatchObject([{ count: 2 }]);
    expect(items).toMatchObject([
      { error: 'one', count: 1, agents: [{ id: fleet.agents[0].id }] },
      { error: 'other', count: 1, agents: [{ id: fleet.agents[1].id }] },
    ]);
  });

  test('part by admission, and not by one of a rollout that they have left', async () => {
    const fleet = await aFleet(stack, { agents: 4 });
    const [admitted, left] = fleet.agents;
    const { id } = await fleet.rollOut('new');
    await stack.sql(
      `INSERT INTO rollout_targets
         (rollout_id, agent_id, wave, state, accepted, attempt, soak_ms, since, left_with)
       VALUES ($1, $2, 1, 'applying', false, 5, 0, now(), NULL),
              ($1, $3, 1, 'applying', false, 5, 0, now(), 'proposal'),
              ($1, gen_random_uuid(), 1, 'applying', false, 5, 0, now(), NULL)`,
      [id, admitted.id, left.id],
    );

    const rollout = { id, fleet: fleet.name, agentType: 'otelcol' };
    const members = await readMembers(database.manager, rollout, []);

    const sql = `SELECT a.id, ${FACTS} FROM ${WITH_ADMISSION} WHERE a.fleet = $1 ORDER BY a.id`;
    const oneByOne = await database.query(sql, [fleet.name]);
    expect(members.toSorted((one, other) => (one.id < other.id ? -1 : 1))).toMatchObject(oneByOne);
    expect(members.filter(({ admittedBy }) => admittedBy)).toMatchObject([{ id: admitted.id }]);
  });
});

test('a step passes over only those agents whose verdict could not change', async () => {
  const fleet = await aFleet(stack);
  const agent = await aRawAgent(fleet);
  await fleet.hasStats({ healthy: 1 });
  const { id } = await fleet.rollOut('new', { allowUnknown: true });
  const rollout = await getRollout(database.manager, id);
  await stack.sql(
    `INSERT INTO rollout_targets (rollout_id, agent_id, wave, state, accepted, attempt, hash, soak_ms, since)
     VALUES ($1, $2, 1, 'applying', false, 5, 'h', 1000, now())`,
    [id, agent.id],
  );
  const targets = ['applying', 'soaking'].flatMap((state) =>
    ['0 s', '250 s', '1 h'].map((ago) => `state = '${state}', since = now() - interval '${ago}'`),
  );
  const trials = [
    `trial_hash = 'old', trial_attempt = 1, applied_at = now(), soaked_ms = 10`,
    `trial_hash = 'h', trial_attempt = 4, applied_at = now(), soaked_ms = 10`,
    `trial_hash = 'h', trial_attempt = 5, applied_at = NULL, soaked_ms = NULL`,
    `trial_hash = 'h', trial_attempt = 5, applied_at = now(), soaked_ms = 10`,
    `trial_hash = 'h', trial_attempt = 5, applied_at = now(), soaked_ms = 1000`,
  ];
  const troubles = [
    'restarts = 0',
    'connected = false, departed = true',
    'capabilities = 1',
    `healthy = false, health_error = 'Supervisor is shutdown'`,
    `relapse = 'crashed', relapse_counts_at = now() - interval '1 min'`,
    `failures = '[{"hash": "h", "attempt": 5, "error": "no"}]'`,
  ];
  const cases = targets.flatMap((target) =>
    trials.flatMap((trial) => troubles.map((trouble) => [target, `${trial}, ${trouble}`])),
  );

  let passedOver = 0;
  for (const [target, status] of cases) {
    await tryOut(async (db) => {
      await db.query(`UPDATE rollout_targets SET ${target} WHERE agent_id = $1`, [agent.id]);
      await db.query(`UPDATE agent_status SET ${status} WHERE agent_id = $1`, [agent.id]);
      if ((await readObservedTargets(db, rollout, 'forward')).length > 0) return;
      passedOver++;
      // The way back reads every admitted agent.
      const [unread] = await readObservedTargets(db, rollout, 'back');
      const { state, recheckMs = Infinity } = judgeMember(
        unread,
        (each) => ineligibility(each, undefined)?.reason,
        (each) => judgeTarget(each, each, rollout.policy),
      );
      expect([state, recheckMs > 60_000], `${target}, ${status}`).toEqual([unread.state, true]);
    });
  }
  expect(passedOver).toBe(6);
});

test('a search in Postgres finds the agents that the same selector takes in a rule', async () => {
  const values = [
    ...['', 'a', 'ab', 'A', 'a%', 'a_', 'a\\', 'a*', 'a?b', 'a\nb', 'é', '😀', '1', 'true', 'null'],
    ...[1, 1.5, 1e21, 1e-7, true, false, null, [], ['a', 'b'], { b: 1, aa: 'a' }, undefined],
  ];
  const fleet = await aFleet(stack);
  for (const value of values) {
    const { id } = await aRawAgent(fleet);
    const text = typeof value === 'string' ? value : undefined;
    await stack.sql('UPDATE agents SET attributes = $2, tags = $3, given_name = $4 WHERE id = $1', [
      id,
      JSON.stringify({ "it's": value }),
      JSON.stringify({ team: text }),
      text,
    ]);
  }
  const subjects = await readSubjects(database.manager, ["it's"], { fleet: fleet.name });

  const pieces = fc.constantFrom(...'ab1e*?%_\\,"[]😀', '\\*', '\\\\', '+21', 'true');
  const pattern = fc.oneof(
    fc.array(pieces, { maxLength: 3 }).map((parts) => parts.join('')),
    fc.constantFrom(1, 1e21, 1e-7, true, '["a","b"]', '{"aa":"a","b":1}'),
  );
  const syntax = fc.constantFrom(
    ...'ab1.*+?|()^$',
    '\\d',
    '\\.',
    '[a-b]',
    '[^a]',
    '(?i)',
    '\\s',
    '"',
  );
  const regex = fc
    .record({ regex: fc.array(syntax, { minLength: 1, maxLength: 5 }).map((all) => all.join('')) })
    .filter((matcher) => selectorSchema.safeParse({ key: matcher }).success);
  const wanted = fc.oneof(pattern, fc.array(pattern, { minLength: 1, maxLength: 3 }), regex);
  const matcher = fc.oneof(wanted, fc.record({ not: wanted }), fc.record({ exists: fc.boolean() }));
  const key = fc.constantFrom("it's", "it's", 'tags.team', 'name', 'id', 'labels.none');
  const selectors = fc.dictionary(key, matcher, { minKeys: 1, maxKeys: 2 });

  const property = fc.asyncProperty(selectors, async (selector) => {
    const query = new URLSearchParams({ fleet: fleet.name, match: formatSelector(selector) });
    const { items } = await stack.api.get(`/agents?${query}`);
    const expected = subjects.filter(compileSelector(selector)).map(({ id }) => id);
    expect(items.map(({ id }) => id)).toEqual(expected.sort());
  });
  await fc.assert(property, { seed: 4320, numRuns: 500 });
});

test('a search by deeply nested repeats is answered', async () => {
  const fleet = await aFleet(stack, { agents: 1 });
  const regex = `${'('.repeat(30)}.${')+'.repeat(30)}`;
  const match = formatSelector({ name: { regex } });

  const { total } = await stack.api.get(
    `/agents?${new URLSearchParams({ fleet: fleet.name, match })}`,
  );

  expect(total).toBe(1);
});
