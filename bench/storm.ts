// Has a whole fleet reconnect at once, in three ways. See docs/faults.md.
import { printFigures, stopwatch } from './figures.js';
import { peakResidentBytes } from './processes.js';
import { readLoad, startRig } from './rig.js';
import { until } from './waiting.js';

const { agents } = readLoad({ agents: 20_000 });
const rig = await startRig(agents);
try {
  await rig.connectAgents();
  await rig.deploy(await rig.save('first'));
  await rig.untilStored();
  const figures = [
    ...(await storm('Every connection is cut', () => rig.load.drop())),
    ...(await storm('Every gateway is killed', () => restartGateways('SIGKILL'))),
    ...(await storm('Every gateway is restarted', () => restartGateways('SIGTERM'))),
  ];
  const { applied } = await rig.deploy(await rig.save('second'));
  printFigures({ agents, rounds: 1 }, [...figures, ['A deploy afterwards', applied, 's']]);
} finally {
  await rig.stop();
}

function restartGateways(signal) {
  const restart = (gateway) => gateway.kill(signal).then(() => gateway.start());
  return Promise.all(rig.gateways.map(restart));
}

async function storm(name, cause) {
  console.error(`… ${name}`);
  const [{ began }] = await rig.stack.sql('SELECT now() AS began');
  const offersBefore = await rig.load.offers();
  const secondsSince = stopwatch();
  await cause();
  let slowest = 0;
  await until(async () => {
    const sinceAsked = stopwatch();
    const { online, inSync } = await rig.stats();
    slowest = Math.max(slowest, sinceAsked());
    return online === agents && inSync === agents && (await heardSince(began)) === agents;
  });
  const seconds = secondsSince();
  await assertUnharmed(offersBefore);
  const peakBytes = Math.max(...rig.gateways.map(({ pid }) => peakResidentBytes(pid)));
  return [
    [`${name}: until all are back`, seconds, 's'],
    ['  The slowest answer of the API meanwhile', slowest, 's'],
    ['  The most memory that a gateway has had', peakBytes / 1e6, 'MB'],
  ];
}

/** Until a gateway has noticed, an agent that has lost its socket still counts as online. */
async function heardSince(time) {
  if ((await rig.load.connected()) < agents) return 0;
  const sql = 'SELECT count(*)::int AS count FROM agent_status WHERE connected AND seen_at > $1';
  return (await rig.stack.sql(sql, [time]))[0].count;
}

async function assertUnharmed(offersBefore) {
  const resent = (await rig.load.offers()) - offersBefore;
  if (resent > 0) throw new Error(`${resent} configs were sent again.`);
  const { total } = await rig.stack.api.get('/agents?limit=1');
  if (total !== agents) throw new Error(`There are now ${total} agents on record.`);
}
