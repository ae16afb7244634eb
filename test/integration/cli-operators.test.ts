import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { aShell, aShellFor, rowsOf } from '../support/cli.js';
import { aCluster } from '../support/operators/cluster.js';
import { addToCatalog, aFoo, entangle, writeFolder } from '../support/operators/foo.js';
import { useStack } from '../support/stack.js';

const stack = useStack();

function withBundle(shell, ...foo) {
  writeFolder(join(shell.folder, 'bundle'), aFoo(...foo));
  return shell;
}

describe('operators split', () => {
  test('writes both halves without a server, and says what they hold', async () => {
    const shell = withBundle(aShell(), '2.0.0');
    const crd = 'foos.example.com';

    expect(
      await shell.json('operators split bundle --out out --requires bars.example.com/v1'),
    ).toEqual({
      package: 'foo',
      version: '2.0.0',
      api: {
        path: join(shell.folder, 'out/api'),
        provides: [{ crd, served: ['v1beta1', 'v1'], storage: 'v1' }],
        conversion: 'dedicated',
      },
      controller: {
        path: join(shell.folder, 'out/controller'),
        manages: [crd],
        requires: [
          { crd, version: 'v1' },
          { crd: 'bars.example.com', version: 'v1' },
        ],
      },
      warnings: [],
    });
  });

  test("replaces its own earlier output, and no one else's files", async () => {
    const shell = withBundle(aShell(), '2.0.0', { edit: entangle });
    const split = ['operators', 'split', 'bundle', '--out', 'out'];

    expect(await shell.output([...split, '--conversion-args', '--webhooks --only'])).toContain(
      'extracted',
    );
    expect((await shell.run(split)).stderr).toContain('conversion_entangled');
    expect(readdirSync(join(shell.folder, 'out'))).toEqual(['controller']);

    shell.write('out/controller/notes.txt', 'mine');
    expect(await shell.run(split)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('did not write'),
    });
    expect(existsSync(join(shell.folder, 'out/controller/notes.txt'))).toBe(true);
  });

  test.each([
    [
      'a link out of the bundle',
      (at) => symlinkSync('../../outside.yaml', at),
      'leaves the bundle',
    ],
    ['a link to its own folder', (at) => symlinkSync('.', at), 'limit of 8'],
    ['a pipe', (at) => execFileSync('mkfifo', [at]), 'not a regular file'],
  ])('refuses %s, and writes nothing', async (_what, make, cause) => {
    const shell = withBundle(aShell(), '1.0.0');
    shell.write('outside.yaml', 'a: 1');
    make(join(shell.folder, 'bundle/manifests/odd.yaml'));

    const { code, stdout, stderr } = await shell.run('operators split bundle --out out --json');

    expect([code, JSON.parse(stdout).code, stderr]).toEqual([
      1,
      'invalid_bundle',
      expect.stringContaining(cause),
    ]);
    expect(existsSync(join(shell.folder, 'out'))).toBe(false);
  });

  test.each(['nowhere --out out', 'bundle', 'bundle --out out --requires foos'])(
    'takes "%s" as misuse',
    async (line) => {
      expect((await withBundle(aShell(), '1.0.0').run(`operators split ${line}`)).code).toBe(2);
    },
  );
});

test('an admin takes a bundle from its folder into a cluster, and out again', async () => {
  const shell = withBundle(aShellFor(stack.api), '2.0.0');
  const cluster = await aCluster(stack);
  await shell.output('operators split bundle --out out');
  await shell.output('operators add out/api');
  expect((await shell.run('operators add out')).stderr).toMatch(
    /has the API bundle .* already\n✓ added the controller/,
  );
  expect(rowsOf(await shell.output('operators list --package foo'))).toHaveLength(2);
  expect(await shell.output(`operators install ${cluster.name} foo -n team --dry-run`)).toBe(
    '1. install API foo 2.0.0\n2. install controller foo 2.0.0 in team\n',
  );

  const install = shell.start(`operators install ${cluster.name} foo -n team --wait`);
  await cluster.finish();
  await cluster.finish();
  expect(await install.ended).toMatchObject({ code: 0 });
  expect(await shell.output(`operators clusters show ${cluster.name}`)).toMatch(
    /foos\S+ +v1 .* team \(2.0.0\)/,
  );

  const removal = shell.start(`operators remove ${cluster.name} foo -n team --wait`);
  await cluster.finish('failed', { error: 'It is stuck.' });
  await cluster.finish();
  expect(await removal.ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('in team: It is stuck.'),
  });

  await cluster.carryOut('remove', { namespace: 'team' });
  expect((await shell.run(`operators remove ${cluster.name} foo`)).stderr).toContain(
    `add --confirm 'remove foo from ${cluster.name}'`,
  );
  await shell.output(`operators clusters delete ${cluster.name} --force`);
  await shell.output('operators delete foo 2.0.0');
  expect((await shell.json('operators list --package foo')).total).toBe(0);
});

test('a reviewer reads the manifests of a waiting plan, without a cluster or a secret', async () => {
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'own' },
    stringData: { key: 'hidden' },
  };
  await addToCatalog(
    stack.api,
    aFoo('2.0.0', { name: 'bar', edit: ({ others }) => others.push(secret) }),
  );
  const shell = aShellFor(stack.api);
  shell.write('token', await shell.output('operators clusters create reviewed --approval'));
  const id = (await shell.output('operators install reviewed bar -n team')).trim();
  expect(await shell.output(`proposals show ${id}`)).toMatch(/install API bar 2.0.0 +not_started/);

  const flags = `--token-file token --dry-run --proposal ${id} --api-server-cidr 192.0.2.0/24`;
  const env = { HOME: shell.folder, KUBECONFIG: '', KUBERNETES_SERVICE_HOST: '' };
  const text = await shell.output(`operators sync --cluster reviewed ${flags}`, { env });

  const kinds = parseAllDocuments(text).map((document) => document.get('kind'));
  expect([kinds[0], kinds.at(-1)]).toEqual([
    'CustomResourceDefinition',
    'ValidatingWebhookConfiguration',
  ]);
  expect(text).toContain('cidr: 192.0.2.0/24');
  expect(text).not.toMatch(/hidden|tls\.key:/);
  expect(
    (await shell.run('operators sync --cluster reviewed --token-file token', { env })).stderr,
  ).toContain('There is no kubeconfig.');
});
