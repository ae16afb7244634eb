import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { aChangelog } from '../../support/changelogs.js';
import { aRelease } from '../../support/github.js';
import { aPoller } from '../../support/poller.js';
import { aFolder } from '../embedded/support.js';

const CHANGELOG = aChangelog({ '0.3.0': { breaking: ['`a`: Drop it. (#1)'] }, '0.2.0': {} });
const both = (text) => ({ 'core-CHANGELOG.md': text, 'contrib-CHANGELOG.md': text });

function aPollerOf(files) {
  const fixtures = aFolder();
  const write = (more) => {
    for (const [name, text] of Object.entries(more)) writeFileSync(join(fixtures, name), text);
  };
  write({ ...both(CHANGELOG), ...files });
  return Object.assign(aPoller({ fixtures }), { write });
}

test('longer changelogs announce the newer version, and not the older ones', async () => {
  const poller = aPollerOf({});
  expect((await poller.poll()).news).toEqual([]);

  poller.write(both(aChangelog({ '0.4.0': {}, '0.3.0': {}, '0.2.0': {}, '0.1.0': {} })));

  expect((await poller.poll()).news).toEqual(['0.4.0']);
  expect(poller.released).toContain('0.1.0');
});

test('with a list, only its stable versions are released', async () => {
  const list = [aRelease('v0.4.0-nightly.1'), aRelease('v0.3.0')];
  const poller = aPollerOf({ 'releases.json': JSON.stringify(list) });

  expect((await poller.poll()).problems).toEqual([]);
  expect(poller.released).toEqual(['0.3.0']);
  expect(poller.breakingIn('0.3.0')).toBe(2);
});

test.each([
  ['core-CHANGELOG.md', '', /core-CHANGELOG.md .* no heading/],
  ['core-CHANGELOG.md', CHANGELOG.split('it.')[0], /breaks off within 0.3.0/],
  ['releases.json', '[\n{},\n]\n', /^The fixture releases.json .* not valid JSON\.$/],
  ['releases.json', '{}', /must be a list/],
])('a bad %s is named, on one line (%#)', async (name, text, problem) => {
  const { problems } = await aPollerOf({ [name]: text }).poll();
  expect(problems).toEqual([expect.stringMatching(problem)]);
});
