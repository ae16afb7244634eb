import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { BUILDS } from '../../src/dev/simulation/index.js';
import { aShellFor, rowsOf } from '../support/cli.js';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';

// The contrib changelog lags: it says nothing of 0.13.0.
const CORE = `## v0.13.0
### Enhancements
- \`service\`: Start sooner.
## v0.12.0
### Enhancements
- \`service\`: Stop sooner.
## v0.11.0
### Breaking changes
- \`service\`: Log as JSON.\x1b[2J (#11)
  Check your parsers.\x1b]0;title\x07
### Deprecations
- \`exporter/debug\`: Deprecate sampling. (#12)
  Sample in a processor.
## v0.10.0
### Enhancements
- \`service\`: Exist.
`;

const CONTRIB = `## v0.12.0
### Enhancements
- \`exporter/kafka\`: Compress.
## v0.11.0
### Breaking changes
- \`exporter/kafka\`: Require a topic.
- \`gadget\`: Drop the old mode.
## v0.10.0
### Enhancements
- \`exporter/kafka\`: Exist.
`;

const ALL_CLEAR = /no breaking|\bnone\b|\(0\)/i;

const runs = (version) => ({ build: { ...BUILDS.contrib, version } });

describe('with changelogs', () => {
  const fixtures = mkdtempSync(join(tmpdir(), 'tidegate-releases-'));
  const write = (repo, text) => writeFileSync(join(fixtures, `${repo}-CHANGELOG.md`), text);
  write('core', CORE);
  write('contrib', CONTRIB);
  const distributions = ['otelcol', 'otelcol-contrib'];
  const stack = useStack({ settings: { releases: { fixtures, distributions } } });
  const isTracking = async () => (await stack.api.get('/releases/status')).state === 'ok';

  beforeAll(() => until(isTracking));
  afterAll(() => rmSync(fixtures, { recursive: true }));

  test('each version has one row, and an unread changelog is not counted as zero', async () => {
    const shell = aShellFor(stack.api);

    const { stdout, stderr } = await shell.run('releases list --limit 3');

    expect(rowsOf(stdout)).toMatchObject([
      { VERSION: '0.13.0 (newest)', BREAKING: 'unknown', DEPRECATIONS: 'unknown' },
      { VERSION: '0.12.0', BREAKING: '0', DISTRIBUTIONS: 'otelcol, otelcol-contrib' },
      { VERSION: '0.11.0', BREAKING: '3', DEPRECATIONS: '1' },
    ]);
    expect(stderr).toContain('these are 3 of 4');
    expect(stderr).not.toContain('tracker');
    expect(await shell.json('releases list --distribution otelcol')).toMatchObject({ total: 4 });
  });

  test('a release is called free of breaking changes only if both changelogs say so', async () => {
    const shell = aShellFor(stack.api);

    expect(await shell.output('releases show v0.12.0')).toContain('list no breaking changes');
    for (const command of ['show 0.13.0', 'compare --from 0.11.0']) {
      const shown = await shell.output(`releases ${command}`);
      expect(shown).toMatch(/may break anything\n +0\.13\.0 +The contrib changelog.* 0\.12\.0/);
      expect(shown).not.toMatch(ALL_CLEAR);
    }
  });

  test("a release shows its notes and links, and upstream's words cannot drive the terminal", async () => {
    const shown = await aShellFor(stack.api).output('releases show 0.11.0');

    expect(shown).toContain('service: Log as JSON.\\u001b[2J');
    expect(shown).toContain('│ Check your parsers.\\u001b]0;title\\u0007');
    expect(shown).toContain('/opentelemetry-collector/issues/11');
    expect(shown).not.toContain('\x1b');
  });

  test('an impact starts with what the fleet uses, and drops only what it plainly does not', async () => {
    const agents = [runs('0.10.0'), runs('0.12.0')];
    const fleet = await aFleet(stack, { agents, running: 'stable' });
    const shell = aShellFor(stack.api);
    const line = aConfig('stable').split('\n').indexOf('  debug:') + 1;

    const shown = await shell.output(`releases impact ${fleet.name} --to 0.12.0`);

    const [title, used, everyone, unrecognised, summary] = shown.split('\n\n');
    expect(title).toBe(`Upgrade of fleet ${fleet.name} from 0.10.0 to 0.12.0`);
    expect(used).toContain(`▸ exporter/debug as "debug" in main, line ${line}`);
    expect(used).toContain('│ Sample in a processor.');
    expect(everyone).toMatch(/^For everyone \(1\)\n.*service: Log as JSON/);
    expect(unrecognised).toMatch(/may apply \(1\)\n.*gadget: Drop the old mode/);
    expect(summary).toMatch(/^Summary\n[^]*Unrelated +1 left out/);
    expect(shown).not.toMatch(/kafka|Check your parsers/);
    expect(await shell.output(`releases impact ${fleet.name} --notes`)).toContain('your parsers');

    const compared = await shell.output(`releases compare --fleet ${fleet.name} --to 0.11.0`);
    expect(compared).toMatch(/Deprecate sampling\.\n +▸ the fleet uses exporter\/debug/);
    expect(compared).toContain('exporter/kafka: Require a topic.');
  });

  test('an impact with an unknown changelog or config gives no all-clear', async () => {
    const fleet = await aFleet(stack, { agents: [runs('0.12.0')] });
    const shell = aShellFor(stack.api);

    const shown = await shell.output(`releases impact ${fleet.name}`);

    expect(shown).toMatch(/may break anything\n +0\.13\.0/);
    expect(shown).toMatch(/Not checked.*\n +The fleet has no default config/);
    expect(shown).toMatch(/Summary, which is incomplete\n +Used components +unknown/);
    expect(shown).not.toMatch(ALL_CLEAR);
    const downgrade = await shell.run(`releases impact ${fleet.name} --to 0.10.0`);
    expect(downgrade.stderr).toContain('on 0.12.0, is newer than 0.10.0');
    expect(downgrade.code).not.toBe(0);
    const standstill = await shell.output(`releases impact ${fleet.name} --to 0.12.0`);
    expect(standstill).toContain('From 0.12.0 to 0.12.0 is no upgrade');
    expect(standstill).not.toMatch(ALL_CLEAR);
  });

  test('collectors below the newest release are listed as outdated', async () => {
    const fleet = await aFleet(stack, { agents: [runs('0.12.0'), runs('0.13.0')] });
    const [old] = fleet.agents;
    const shell = aShellFor(stack.api);

    const outdated = await shell.output(`agents list --fleet ${fleet.name} --outdated`);

    expect(rowsOf(outdated)).toMatchObject([{ ID: old.id, VERSION: '0.12.0 (outdated)' }]);
    expect(await shell.output(`agents show ${old.id}`)).toMatch(/^Version +0.12.0 \(outdated\)$/m);
  });

  test('a release is acknowledged for one distribution or for all, and not by a viewer', async () => {
    const shell = aShellFor(stack.api);
    const reviewed = async () => rowsOf(await shell.output('releases list')).at(-1).ACKNOWLEDGED;
    const viewer = aShellFor(await stack.user('viewer'));

    expect(await viewer.run('releases acknowledge 0.10.0')).toMatchObject({ code: 1 });
    await shell.output('releases acknowledge 0.10.0 --distribution otelcol');
    expect(await reviewed()).toBe('by admin, only otelcol');
    await shell.output('releases acknowledge 0.10.0');
    expect(await reviewed()).toBe('by admin');
    expect(await shell.output('releases list --unacknowledged')).not.toContain('0.10.0');
  });

  test('a snippet is nothing but YAML', async () => {
    const snippet = await aShellFor(stack.api).output('releases snippet 0.12.0');

    expect(parse(snippet)).toEqual({
      spec: { collector: { distribution: 'otelcol-contrib', version: '0.12.0' } },
    });
  });

  test.each([
    ['show 0.99.0', 1, /No release "0.99.0" is known.\n→ list the releases/],
    ['snippet 0.12.0 --distribution k8s', 1, /→ choose from otelcol, otelcol-contrib/],
    ['compare --to 0.12.0', 2, /Give --from, or --fleet/],
  ])('"releases %s" is refused with a remedy', async (command, code, remedy) => {
    expect(await aShellFor(stack.api).run(`releases ${command}`)).toEqual({
      code,
      stdout: '',
      stderr: expect.stringMatching(remedy),
    });
  });

  test('a failed refresh exits 1, and the list says how old it is until a poll succeeds', async () => {
    const shell = aShellFor(stack.api);
    onTestFinished(() => write('contrib', CONTRIB));
    write('contrib', 'Not a changelog.\n');

    expect(await shell.run('releases refresh')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('✗ The poll failed. The fixture contrib-CHANGELOG.md'),
    });
    expect(await shell.run('releases list')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('0.13.0'),
      stderr: expect.stringMatching(/tracker is failing.*\n.*contrib.*\n +last success: \d{4}-/),
    });
    expect(await shell.output('releases status')).toMatch(/^State +failing$/m);

    write('contrib', CONTRIB);
    expect(await shell.run('releases refresh')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('the newest release is 0.13.0'),
    });
  });
});

describe('offline', () => {
  const stack = useStack({ processes: ['api'] });

  test('a refresh exits 1, and an empty list is not taken for being up to date', async () => {
    const shell = aShellFor(stack.api);

    const refresh = await shell.run('releases refresh --json');
    expect(refresh).toMatchObject({ code: 1, stderr: expect.stringContaining('is offline') });
    expect(JSON.parse(refresh.stdout)).toMatchObject({ state: 'offline' });
    expect((await shell.run('releases list')).stderr).toMatch(/offline.*\n +last success: never/);
    expect((await shell.run('agents list --outdated')).stderr).toContain('no release is known');
  });
});
