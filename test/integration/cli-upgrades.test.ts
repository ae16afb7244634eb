import { expect, test } from 'vitest';
import { aShellFor, rowsOf } from '../support/cli.js';
import { aFleet, rolloutHandle } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { installing, NEW, OLD, on, useChecksums } from '../support/upgrades.js';

const mirror = useChecksums();
const stack = useStack({ settings: { outbound: { allowedCidrs: ['127.0.0.1/32'] } } });

const UNKNOWN = 'The changelogs of 1 version are unknown.';

test('an upgrade by packages works by commands alone, and its approver is told the impact', async () => {
  const fleet = await aFleet(stack, { agents: [installing(), installing()] });
  const shell = aShellFor(stack.api);
  const { packageUrl } = mirror.collector();
  await shell.output(`fleets update ${fleet.name} --executor updater --package-url ${packageUrl}`);
  const upgrade = `rollouts upgrade ${fleet.name} v${NEW} --waves 1,rest:approval --soak 0s`;

  const plan = await shell.output(`${upgrade} --dry-run`);
  expect(plan).toContain(`/otelcol-contrib_${NEW}_linux_amd64.tar.gz`);
  expect(plan).toContain(`Upgrade of fleet ${fleet.name} from ${OLD} to ${NEW}`);

  const started = await shell.run(upgrade);
  expect(started.stderr).toMatch(/changelogs .* unknown.*\n✓ started rolling out collector/);
  await rolloutHandle(stack.api, { id: started.stdout.trim() }).reaches('waiting_approval');
  const approved = await shell.run(`rollouts approve ${fleet.name} --wait`);

  expect(approved.code).toBe(0);
  expect(approved.stderr).toContain(UNKNOWN);
  expect(approved.stderr).toContain(`Collector ${NEW} is the fleet's target: 2 succeeded.`);
  expect(await shell.output(`fleets show ${fleet.name}`)).toMatch(/Running +2 on 0\.160\.0/);
  const reset = await shell.json(`fleets update ${fleet.name} --no-package-url`);
  expect(reset.collector).toMatchObject({ executor: 'updater', version: NEW, packageUrl: null });
});

test('an upgrade by hand says whom to upgrade, and can be abandoned', async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD)] });
  const shell = aShellFor(stack.api);
  const rollout = await fleet.upgrade(NEW);
  await rollout.reaches({ counts: { applying: 1 } });

  const shown = await shell.run(`rollouts show ${fleet.name}`);
  expect(shown.stderr).toContain(`rollouts targets ${rollout.id} --state applying`);
  expect(rowsOf(await shell.output(`rollouts targets ${rollout.id}`))).toMatchObject([
    { NAME: fleet.agents[0].hostName, STATE: 'applying', HAD: OLD, RUNS: OLD },
  ]);

  await shell.output(`rollouts abandon ${fleet.name}`);
  const listed = await shell.output(`rollouts list --fleet ${fleet.name} --sort collector`);
  expect(rowsOf(listed)).toMatchObject([{ STATE: 'superseded', VERSION: `collector ${NEW}` }]);
  expect(await shell.run(`rollouts upgrade ${fleet.name} 0.1.0`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('collector.allowDowngrade'),
  });
});
