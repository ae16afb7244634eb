import { describe, expect, test } from 'vitest';
import { aChangelog } from '../../support/changelogs.js';
import { aRelease, FAULTS } from '../../support/github.js';
import { aGitHub, aPoller } from '../../support/poller.js';

const TWO_BREAKING = {
  breaking: ['`receiver/otlp`: Drop the first knob. (#11)', '`all`: Drop the second knob. (#12)'],
};
const CUTS = [
  ['a dropped connection', FAULTS.dropped],
  ['an empty body', FAULTS.endsBefore('# Changelog')],
  ['a cut in the heading', FAULTS.endsBefore('/v0.')],
  ['a cut below the heading', FAULTS.endsBefore('### 🛑')],
  ['a cut before the first entry', FAULTS.endsBefore('- `receiver/otlp`')],
  ['a cut between two entries', FAULTS.endsBefore('- `all`: Drop')],
  ['a cut in an entry', FAULTS.endsBefore('second knob')],
  ['a login page', FAULTS.page('<h1>Sign in</h1>')],
  ['a 503', FAULTS.status(503)],
];

async function afterFirstPoll() {
  const github = await aGitHub();
  const poller = aPoller(github.settings);
  await poller.poll();
  github.drain();
  return { github, poller };
}

describe('a changelog that lags its release', () => {
  test('is unknown, and is asked for at each poll until it has caught up', async () => {
    const { github, poller } = await afterFirstPoll();
    github.publish('0.3.0', { lagging: true });

    for (const news of [['0.3.0'], []]) {
      expect(await poller.poll()).toMatchObject({ problems: [], news });
      expect(github.drain()).toContain('core@v0.3.0: 404');
      expect(poller.breakingIn('0.3.0')).toBe('unknown');
    }
    github.writeUp('0.3.0', { contrib: TWO_BREAKING });
    await poller.poll();
    expect(poller.breakingIn('0.3.0')).toBe(2);
  });

  test('is read at the tag, and stays unknown while the other one lags', async () => {
    const { github, poller } = await afterFirstPoll();
    github.publish('0.3.0', { lagging: true });
    github.changelogs['core@v0.3.0'] = aChangelog({ '0.3.0': TWO_BREAKING, '0.2.0': {} });
    github.changelogs['contrib@v0.3.0'] = github.changelogs['contrib@main'];
    await poller.poll();
    expect(poller.breakingIn('0.3.0')).toBe('unknown');

    github.changelogs['contrib@v0.3.0'] = aChangelog({ '0.3.0': {}, '0.2.0': {} });
    await poller.poll();
    expect(poller.breakingIn('0.3.0')).toBe(2);
  });
});

describe('a patch', () => {
  test('of the distributions alone breaks nothing, and is looked up once', async () => {
    const { github, poller } = await afterFirstPoll();
    github.publish('0.2.1', { lagging: true });
    await poller.poll();
    expect(poller.breakingIn('0.2.1')).toBe(0);

    github.drain();
    await poller.poll();
    expect(github.drain().join()).not.toContain('@v');
  });

  test.each(CUTS)('that only its tag describes is unknown after %s there', async (_, fault) => {
    const { github, poller } = await afterFirstPoll();
    github.releases.unshift(aRelease('v0.1.1'));
    const versions = { '0.1.1': TWO_BREAKING, '0.1.0': {} };
    github.changelogs['core@v0.1.1'] = aChangelog(versions, { paired: true });

    github.fail('core@v0.1.1', fault);
    expect((await poller.poll()).problems).toHaveLength(1);
    expect(poller.breakingIn('0.1.1')).toBe('unknown');

    github.heal();
    expect((await poller.poll()).problems).toEqual([]);
    expect(poller.breakingIn('0.1.1')).toBe(2);
  });
});

describe("the main branch's changelog", () => {
  test.each(CUTS)('leaves a new release unknown after %s, until the next poll', async (_, cut) => {
    const { github, poller } = await afterFirstPoll();
    github.publish('0.3.0', { core: TWO_BREAKING });

    github.fail('core@main', cut);
    expect((await poller.poll()).problems).toEqual([expect.stringContaining('core changelog')]);
    expect(['0.3.0', '0.2.0'].map(poller.breakingIn)).toEqual(['unknown', 0]);

    github.heal();
    expect((await poller.poll()).problems).toEqual([]);
    expect(poller.breakingIn('0.3.0')).toBe(2);
  });

  test('is read again in full after it ended neatly between two versions', async () => {
    const github = await aGitHub(['0.1.0', '0.2.0', '0.3.0', '0.4.0', '0.5.0', '0.6.0', '0.7.0']);
    github.fail('contrib@main', FAULTS.endsBefore('## v0.6.0'));
    const poller = aPoller(github.settings);
    await poller.poll();
    expect(poller.breakingIn('0.1.0')).toBe('unknown');

    github.heal();
    await poller.poll();
    expect(poller.breakingIn('0.1.0')).toBe(0);
  });

  test('never loses entries that it had to a later text that is cut off', async () => {
    const { github, poller } = await afterFirstPoll();
    github.publish('0.3.0', { core: TWO_BREAKING });
    await poller.poll();

    github.fail('core@main', FAULTS.endsBefore('- `all`: Drop'));
    await poller.poll();
    expect(poller.breakingIn('0.3.0')).toBe(2);
  });

  test("may end in prose on a version from before the first release, as core's does", async () => {
    const github = await aGitHub();
    github.changelogs['core@main'] += '## v0.0.1 Alpha\n\nWhere it all began.\n';
    const poller = aPoller(github.settings);

    expect((await poller.poll()).problems).toEqual([]);
    await poller.poll();
    expect(github.drain()).toContain('core@main: 304');
  });

  test('names the settings to check when it is not found', async () => {
    const github = await aGitHub();
    const poller = aPoller({ ...github.settings, contribRepo: 'someone/else' });

    expect((await poller.poll()).problems).toEqual([expect.stringContaining('contribRepo')]);
    expect(poller.breakingIn('0.2.0')).toBe('unknown');
  });
});
