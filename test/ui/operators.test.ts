import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeBundle } from '../../src/domain/operator/bundle/bundle.js';
import { aCluster, fooCrd } from '../support/operators/cluster.js';
import { addToCatalog, aFoo, halvesOf, writeFolder } from '../support/operators/foo.js';
import { useStack } from '../support/stack.js';
import { aFolder } from '../unit/embedded/support.js';
import { button, card, confirm, field, link, open, refusalOf } from './support/steps.js';
import { sees, seesState, submit } from './support/steps.js';
import { expectAccessible, useBrowser } from './support/visitor.js';

const stack = useStack();
const visit = useBrowser(stack);

test('an admin fills the catalog, and registers a cluster', async () => {
  const folder = writeFolder(
    join(aFolder(), 'api'),
    writeBundle(halvesOf(aFoo('2.0.0', { name: 'bar' }))[0]),
  );
  const page = await visit(stack.api);
  await page.goto('/clusters');
  await link(page, 'Catalog').click();

  const upload = await open(page, 'Add bundle');
  await field(upload, 'Folder').setInputFiles(folder);
  await submit(upload, 'Add bundle');
  await sees(card(page, 'Operator bundles'), 'bars.example.com/v1beta1');
  await confirm(page, 'Delete API bar 2.0.0', 'Delete');
  await sees(page, 'No bundles yet');

  await page.goto('/clusters');
  const dialog = await open(page, 'New cluster');
  await field(dialog, 'Name').fill('prod');
  await button(dialog, 'Create cluster').click();
  await sees(dialog, /^tgc_/);
  await submit(dialog, 'Done');
  await link(page, 'prod').click();
  await sees(page, 'No plan can run until');
  await confirm(page, 'Delete cluster');
  await sees(page, 'No clusters yet');
});

test('an operator sees who holds which API version, is told what blocks a plan, and follows another', async () => {
  await addToCatalog(stack.api, aFoo('1.0.0'), aFoo('2.0.0'), aFoo('3.0.0'));
  const cluster = await aCluster(stack);
  await cluster.carryOut('install', { version: '2.0.0' });
  await cluster.carryOut('install', { version: '1.0.0', namespace: 'old' });
  await cluster.report({
    crds: [fooCrd('2.0.0', ['v1beta1', 'v1'], { storedVersions: ['v1beta1', 'v1'] })],
  });
  const page = await visit(await stack.user('operator'), { refusals: [409] });
  await page.goto(cluster.path);
  const rowOf = (version) =>
    card(page, 'API foo 2.0.0')
      .getByRole('row')
      .filter({ has: page.getByText(version, { exact: true }) });
  await sees(rowOf('v1beta1'), 'old: foo 1.0.0');
  await sees(rowOf('v1beta1'), 'Not yet migrated');
  expect(await refusalOf(button(page, 'Upgrade API foo 2.0.0'))).toContain('needs an admin');

  const dialog = await open(page, 'Install');
  await field(dialog, 'Package').selectOption('foo');
  await field(dialog, 'Namespace').fill('new');
  await sees(dialog, 'foos.example.com/v1beta1 (by foo in old)');
  await field(dialog, 'Version').selectOption('2.0.0');
  await sees(dialog, 'Install controller foo 2.0.0 in new');
  await submit(dialog, 'Start');

  await sees(card(page, 'Steps'), 'Applying');
  await cluster.finish();
  await seesState(page, 'Completed');
  await expectAccessible(page);
  await link(page, cluster.name).click();
  await sees(rowOf('v1'), 'new: foo 2.0.0');
});

test('removing an API takes its phrase, and a failure shows its error as text', async () => {
  await addToCatalog(stack.api, aFoo('1.0.0', { name: 'baz' }));
  const cluster = await aCluster(stack);
  await cluster.carryOut('install', { package: 'baz' });
  const page = await visit(stack.api);
  await page.goto(cluster.path);

  const dialog = await open(page, 'Remove API baz 1.0.0');
  await dialog.getByLabel('This deletes its CRDs').fill(`remove baz from ${cluster.name}`);
  await submit(dialog, 'Start');
  await cluster.finish('failed', { error: '<b>It is stuck.</b>' });
  await cluster.finish();

  await seesState(page, 'Failed');
  await sees(card(page, 'Steps'), '<b>It is stuck.</b>');
});
