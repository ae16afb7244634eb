import { mkdirSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { describe, expect, test } from 'vitest';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { newUid, uidToText } from '../../src/opamp/uid.js';
import { VERSION } from '../../src/server/version.js';
import { packageOffer } from '../support/packages.js';
import { eventually, until } from '../support/until.js';
import { aCollector, anUpstreamHost, COLLECTOR_UID } from '../support/upstream-host.js';

const followed = ({ server }) =>
  server.reported('description').at(-1)?.nonIdentifying['tidegate.updater.for'];

describe.runIf(process.platform === 'linux')('the updater as an agent', () => {
  test('it says whose binary it can replace, and asks for no config', async () => {
    const host = await anUpstreamHost();
    host.startUpdater();

    const first = await until(() => host.server.messages[0]);

    const { ReportsStatus, AcceptsPackages, ReportsPackageStatuses } = AgentCapability;
    const { ReportsHealth, ReportsHeartbeat } = AgentCapability;
    expect(first).toMatchObject({
      capabilities:
        ReportsStatus | AcceptsPackages | ReportsPackageStatuses | ReportsHealth | ReportsHeartbeat,
      health: { healthy: true },
      description: {
        identifying: { 'service.name': 'tidegate-updater', 'service.version': VERSION },
        nonIdentifying: {
          'tidegate.updater.for': COLLECTOR_UID,
          'host.name': hostname(),
          'host.arch': process.arch.replace('x64', 'amd64'),
          'os.type': 'linux',
        },
      },
    });
    expect(host.server.attempts[0].authorization).toBe('Bearer a-token');
  });

  test("it waits for the collector's uid, follows it, and is unhealthy without it", async () => {
    const host = await anUpstreamHost();
    const file = 'storage/persistent_state.yaml';
    rmSync(host.at(file));
    await host.startUpdater().says('check that --supervisor-storage is its storage.directory');
    expect(host.server.attempts).toEqual([]);

    host.write(file, `instance_id: ${COLLECTOR_UID.toUpperCase()}\n`);
    await eventually(() => expect(followed(host)).toBe(COLLECTOR_UID));
    host.write(file, 'instance_id: 01ARZ3NDEKTSV4RRFFQ69G5FAV\n');
    await eventually(() => expect(followed(host)).toBe('01563e3a-b5d3-d676-4c61-efb99302bd5b'));

    host.write(file, '[');
    await eventually(() =>
      expect(host.server.reported('health').at(-1)).toMatchObject({
        healthy: false,
        lastError: expect.stringContaining('holds no instance_id'),
      }),
    );
  });

  test('it keeps a uid that the server assigns, and says goodbye when stopped', async () => {
    const host = await anUpstreamHost();
    const { server } = host;
    const assigned = newUid();
    server.replies.push({ newInstanceUid: assigned });
    const first = host.startUpdater();
    await until(() => server.messages.at(-1)?.instanceUid.equals(assigned));

    expect(await first.stop()).toBe(0);
    await until(() => server.messages.at(-1).disconnect);
    server.messages.length = 0;
    host.startUpdater();

    expect((await until(() => server.messages[0])).instanceUid).toEqual(assigned);
  });

  test("it loads none of the server's dependencies", async () => {
    const host = await anUpstreamHost();
    const hook = `export function resolve(name, context, next) {
      if (/^(express|typeorm|pg|@temporalio|@?octokit|pino|piscina|prom-client)\\b/.test(name)) {
        throw new Error('It loads ' + name);
      }
      return next(name, context);
    }`;
    host.write('hook.mjs', hook);
    host.write(
      'preload.mjs',
      "import { register } from 'node:module'; register('./hook.mjs', import.meta.url);",
    );
    host.startUpdater({ env: { NODE_OPTIONS: `--import "${host.at('preload.mjs')}"` } });

    expect(await host.install(host.offerOf('2.0.0'))).toMatchObject({ status: 'installed' });
  });

  test('it opens a state directory of the first format, and refuses a later one', async () => {
    const host = await anUpstreamHost();
    const identity = (format) => JSON.stringify({ format, uid: uidToText(newUid()) });
    mkdirSync(host.at('updater-state/kept'), { recursive: true });
    host.write('updater-state/kept/copy', aCollector('0.9.0'));
    host.write('updater-state/updater.json', '{"previous": {"file": "copy", "version": "0.9.0"}}');

    host.write('updater-state/identity.json', identity(2));
    const refused = host.startUpdater();
    expect(await refused.ended).toBe(1);
    expect(refused.log).toContain('A later release of Tidegate wrote');
    host.write('updater-state/identity.json', identity(1));
    host.startUpdater();

    expect(await host.install(packageOffer('0.9.0'))).toMatchObject({ status: 'installed' });
  });

  test.each([
    [{ 'restart-command': 'true && true' }, 'runs without a shell'],
    [{ 'restart-command': './no-such-program' }, 'names no program'],
    [{ binary: './no-such-program' }, 'is not an executable file'],
    [{ 'package-key': 'no-such-key' }, 'The package key cannot be read'],
  ])('it does not start with %o', async (flags, cause) => {
    const updater = (await anUpstreamHost()).startUpdater(flags);

    expect(await updater.ended).toBe(2);
    expect(updater.log).toContain(cause);
  });
});
