import { afterAll, beforeEach, expect, test } from 'vitest';
import { allDelivered, useStackWithChannels } from '../support/channels.js';
import { offersOf } from '../support/configs.js';
import { basic, descendantsOf, historyOfSync, startGitServer } from '../support/git-server.js';
import { aGitFleet, sync, useRepository } from '../support/git.js';
import { payloadsOf } from '../support/histories.js';
import { auditEvents, databaseText } from '../support/stored.js';
import { useTemporal } from '../support/temporal.js';

const repository = useRepository();
const remote = await startGitServer(repository);
const temporal = useTemporal();
const stack = useStackWithChannels({ hook: { events: ['gitops.*'] } }, () => ({
  settings: { gitops: { ...remote.settings, interval: '3650d' }, logLevel: 'debug' },
}));

beforeEach(() => remote.reset());
afterAll(() => remote.stop());

async function failuresWhileServing(revision) {
  await allDelivered(stack, { name: revision });
  return stack.channels.hook.messages.filter(({ fields }) => fields.serving === revision);
}

test('fleets serve on while the remote is down, which is told once', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: 1 });
  const { revision } = await stack.api.get('/gitops');
  remote.goDown();

  await sync(stack.api);
  const status = await sync(stack.api);

  expect(status).toMatchObject({ state: 'failing', revision, refusedRevision: null });
  expect(status.errors).toMatchObject([{ code: 'git_unreachable' }]);
  expect((await fleet.get()).git).toMatchObject({ orphaned: false });
  await fleet.addAgent();
  await fleet.hasStats({ inSync: 2 });
  expect(fleet.agents.map(offersOf)).toEqual([['old'], ['old']]);
  expect(await failuresWhileServing(revision)).toMatchObject([{ event: 'gitops.sync_failed' }]);

  remote.isDown = false;
  expect(await sync(stack.api)).toMatchObject({ state: 'ok', revision, error: null, errors: [] });
});

test('the token is in no process list, log, answer, row, notification or history', async () => {
  const { token, answer } = remote;
  const revision = repository.commit();
  const hold = remote.holdNextFetch();
  const syncing = sync(stack.api);
  await hold.isReached;
  const processes = descendantsOf(stack.server('worker').pid).map(({ shown }) => shown);
  hold.release();
  expect(await syncing).toMatchObject({ state: 'ok', revision });

  const body = `Revoked: ${token}, sent as ${basic(token)}`;
  const refusal = { status: 403, headers: { 'Content-Type': 'text/plain' }, body };
  remote.answer = (request) => (request.headers.authorization ? refusal : answer(request));
  const status = await sync(stack.api);
  const history = await historyOfSync(temporal, stack, status);

  // Each with something that shows it to be the right place to look.
  const places = {
    processes: [processes.join('\n'), 'remote-https'],
    log: [stack.logs(), 'Tidegate is ready'],
    answer: [JSON.stringify(status), 'Revoked'],
    notifications: [JSON.stringify(await failuresWhileServing(revision)), 'Revoked'],
    audit: [JSON.stringify(await auditEvents(stack, {})), 'gitops.sync_failed'],
    database: [await databaseText(stack), 'Revoked'],
    history: [JSON.stringify(history) + payloadsOf(history), 'refused'],
  };
  for (const [place, [text, landmark]] of Object.entries(places)) {
    expect(text, place).toContain(landmark);
    expect(text, place).not.toContain(token);
    expect(text, place).not.toContain(basic(token));
  }
});
