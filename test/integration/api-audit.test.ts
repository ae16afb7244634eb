import { describe, expect, onTestFinished, test } from 'vitest';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { uniqueName, useStack } from '../support/stack.js';

const stack = useStack({ processes: ['api,gateway'] });

const audit = async (query, client = stack.api) => (await client.get(`/audit?${query}`)).items;
const verify = () => stack.api.get('/audit/verify');

test('a change says who, what, why, before and after', async () => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  const operator = await stack.user('operator');
  const version = await fleet.save('new');

  await operator.post(`${fleet.path}/actions/deploy`, { version, reason: 'ticket 42 🌊' });

  expect(await audit(`fleet=${fleet.name}&actor=${operator.name}`)).toMatchObject([
    {
      action: 'fleet.deploy',
      outcome: 'succeeded',
      subject: `fleet/${fleet.name}`,
      fleets: [fleet.name],
      reason: 'ticket 42 🌊',
      before: { version: fleet.version },
      after: { version },
    },
  ]);
});

test("an agent's events show how it enrolled and joined", async () => {
  const fleet = await aFleet(stack, { agents: 1 });

  const events = await audit(`agent=${fleet.agents[0].id}`);

  expect(events.map(({ actor, action }) => [actor, action])).toEqual([
    ['(tidegate)', 'fleet.join'],
    ['(tidegate)', 'agent.enroll'],
  ]);
});

test('a refused save is recorded without any of its text, and a dry run not at all', async () => {
  const fleet = await aFleet(stack);
  const version = await fleet.save('fine');
  const body = aConfig('x').replace('[debug]', '[not-a-real-secret]');

  await stack.api.post(`${fleet.path}/actions/deploy`, { version, dryRun: true });
  await stack.api.call('POST', `${fleet.path}/configs/main/versions`, { body });

  const [refusal, earlier] = await audit(`fleet=${fleet.name}`);
  expect(refusal).toMatchObject({ action: 'config.save', outcome: 'refused' });
  expect(refusal.after).toEqual({ code: 'invalid_config' });
  expect(earlier).toMatchObject({ action: 'config.save', outcome: 'succeeded' });
});

test('filters narrow by action and by time', async () => {
  const fleet = await aFleet(stack, { rules: [] });
  await fleet.deploy('one');
  const [deployed, saved, created] = await audit(`fleet=${fleet.name}`);
  const actions = async (query) =>
    (await audit(`fleet=${fleet.name}&${query}`)).map(({ action }) => action);

  expect(await actions('action=fleet.*')).toEqual(['fleet.deploy', 'fleet.create']);
  expect(await actions('action=fleet')).toEqual([]);
  expect(await actions(`from=${saved.time}`)).toEqual([deployed.action, saved.action]);
  expect(await actions(`to=${created.time}`)).toEqual([created.action]);
});

test('an owner reads the events of their own fleet only', async () => {
  const owner = await stack.user('viewer');
  const own = await aFleet(stack, { owners: [owner.name], rules: [] });
  const other = await aFleet(stack);

  expect((await audit('', owner)).map(({ fleets }) => fleets)).toEqual([[own.name]]);
  expect((await owner.call('GET', `/audit?fleet=${other.name}`)).status).toBe(403);
});

test('changes that race all get a place in one unbroken chain', async () => {
  const before = await verify();
  const names = Array.from({ length: 30 }, () => uniqueName('user'));

  await Promise.all(names.map((name) => stack.api.post('/users', { name, role: 'viewer' })));

  expect(await verify()).toMatchObject({ ok: true, events: before.events + 30, fault: null });
});

describe('tampering', () => {
  const pastTheGuard = (statement) =>
    stack.sql(`ALTER TABLE audit_events DISABLE TRIGGER USER; ${statement};
      ALTER TABLE audit_events ENABLE TRIGGER USER`);

  async function threeEvents() {
    await (await aFleet(stack)).deploy('one');
    await stack.sql('CREATE TABLE kept AS SELECT * FROM audit_events');
    onTestFinished(() =>
      pastTheGuard(`DELETE FROM audit_events;
        INSERT INTO audit_events SELECT * FROM kept; DROP TABLE kept`),
    );
    return (await verify()).events;
  }

  test('is refused by the table itself', async () => {
    await expect(stack.sql('DELETE FROM audit_events')).rejects.toThrow('append-only');
    await expect(stack.sql(`UPDATE audit_events SET actor = 'x'`)).rejects.toThrow('append-only');
  });

  test.each([
    [`UPDATE audit_events SET actor = 'someone'`, 1, 'has been edited'],
    [`UPDATE audit_events SET after = '{}'`, 1, 'has been edited'],
    ['DELETE FROM audit_events', 1, 'is missing'],
    ['DELETE FROM audit_events', 0, 'is missing'],
  ])('by %s, %i from the end, is found', async (statement, fromEnd, fault) => {
    const seq = (await threeEvents()) - fromEnd;

    await pastTheGuard(`${statement} WHERE seq = ${seq}`);

    expect(await verify()).toMatchObject({ ok: false, fault: `Event ${seq} ${fault}.` });
  });
});

test('the owner of a new fleet does not read the events of an earlier one of its name', async () => {
  const owner = await stack.user('viewer');
  const { name, path } = await aFleet(stack);
  await stack.api.delete(path);

  await stack.api.post('/fleets', { name, owners: [owner.name] });

  expect(await audit(`fleet=${name}`, owner)).toMatchObject([{ after: { owners: [owner.name] } }]);
});

test('a time that Postgres has no year for is refused', async () => {
  expect((await stack.api.call('GET', '/audit?from=0000-01-01T00:00:00Z')).status).toBe(400);
});
