// Uses the agents page and the rollout page in Chromium, while rollouts reach many simulated agents.
// See docs/performance.md for what each figure means.
import { launchChromium, openPage } from '../test/ui/support/chromium.js';
import { median, printFigures, stopwatch } from './figures.js';
import { readLoad, startRig } from './rig.js';
import { until } from './waiting.js';

const POLICY = { waves: [{ size: '1%' }, { size: '10%' }, { size: '50%' }], soak: '5s' };
const MOST_ITEMS = 200;

const WATCH_LONG_TASKS = `window.longestTask = 0;
  new PerformanceObserver((list) => {
    for (const { duration } of list.getEntries()) longestTask = Math.max(longestTask, duration);
  }).observe({ type: 'longtask' });`;

const { agents, rounds } = readLoad({ agents: 20_000, rounds: 3 });
const rig = await startRig(agents);
const { api } = rig.stack;
const browser = await launchChromium();
const samples = new Map();
try {
  await measure();
  process.exitCode = report() ? 0 : 1;
} finally {
  await browser.close();
  await rig.stop();
}

function record(name, value) {
  samples.set(name, [...(samples.get(name) ?? []), value]);
}

async function timed(name, action) {
  const secondsSince = stopwatch();
  await action();
  record(name, secondsSince());
}

async function measure() {
  await rig.connectAgents();
  await rig.deploy(await rig.save('first'));
  for (let round = 1; round <= rounds; round++) {
    await duringRollout(`${round}-alone`, 'unwatched', async () => {});
    await duringRollout(`${round}-agents`, 'watched', useAgentsPage);
    await duringRollout(`${round}-rollout`, 'watched', useRolloutPage);
    console.error(`… round ${round} is done`);
  }
}

async function duringRollout(label, kind, use) {
  await rig.untilStored();
  const request = { fleet: 'bench', version: await rig.save(label), policy: POLICY };
  const secondsSince = stopwatch();
  const rollout = { ...(await api.post('/rollouts', request)), isLive: true };
  const ending = until(
    async () => (await api.get(`/rollouts/${rollout.id}`)).state === 'completed',
  );
  const ended = ending
    .then(() => record(kind, secondsSince()))
    .finally(() => (rollout.isLive = false));
  await Promise.all([use(rollout), ended]);
}

async function onPage(use) {
  const page = await openPage(browser, api);
  await page.addInitScript(WATCH_LONG_TASKS);
  page.on('response', async (response) => {
    // The stream of events has no end, and a read that the page gave up has no body.
    if (!response.headers()['content-type']?.includes('json')) return;
    const body = await response.text().catch(() => '{}');
    record('bytes', body.length);
    record('items', JSON.parse(body).items?.length ?? 0);
  });
  await use(page);
  record('task', await page.evaluate('longestTask'));
  await page.context().close();
}

function useAgentsPage(rollout) {
  return onPage(async (page) => {
    const shows = (text) => page.getByText(text).first().waitFor();
    const search = page.getByLabel('Search agents');
    await timed('agents', () => page.goto('/agents').then(() => shows('1–50 of')));
    await page.evaluate('longestTask = 0');
    while (rollout.isLive) {
      await timed('paging', () =>
        page
          .getByLabel('Next page')
          .click()
          .then(() => shows(/^51–100 of/)),
      );
      await timed('search', () =>
        search.fill('host.name=*-none').then(() => shows('No agent matches')),
      );
      await search.fill('');
      await shows(/^1–50 of/);
    }
  });
}

function useRolloutPage({ id }) {
  return onPage(async (page) => {
    const address = `/rollouts/${id}`;
    await timed('rollout', () =>
      page.goto(address).then(() => page.getByLabel('Wave 4').waitFor()),
    );
    await page.evaluate('longestTask = 0');
    await until(async () => (await api.get(address)).state === 'completed');
    await timed('lag', () => page.locator('.page-title').getByText('Completed').waitFor());
  });
}

function report() {
  const [middle, most] = [median, (values) => Math.max(...values)];
  const of = (pick, name) => pick(samples.get(name));
  printFigures({ agents, rounds }, [
    ['The agents page, from an empty cache to its rows', of(middle, 'agents'), 's'],
    ['Its next page', of(middle, 'paging'), 's'],
    ['Its next page, at worst', of(most, 'paging'), 's'],
    ['A selector search', of(middle, 'search'), 's'],
    ['A selector search, at worst', of(most, 'search'), 's'],
    ['The rollout page, from an empty cache to its waves', of(middle, 'rollout'), 's'],
    ['How far it is behind the API at the end', of(middle, 'lag'), 's'],
    ['The longest that a loaded page was blocked', of(most, 'task'), 'ms'],
    ['The largest answer', of(most, 'bytes') / 1000, 'KB'],
    ['The most items in an answer', of(most, 'items')],
    ['A rollout with no page open', of(middle, 'unwatched'), 's'],
    ['A rollout with a page in use', of(middle, 'watched'), 's'],
  ]);
  return of(most, 'items') <= MOST_ITEMS;
}
