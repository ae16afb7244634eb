import { expect, test } from 'vitest';
import { Installs, sameVersion } from '../../../src/supervisor/packages/installs.js';
import { packageOffer } from '../../support/packages.js';
import { until } from '../../support/until.js';

/** Each install runs until the test settles it. */
function aHost() {
  const calls = [];
  const reports = [];
  const installs = new Installs({
    install: (pkg, context) =>
      new Promise((resolve, reject) => calls.push({ pkg, ...context, resolve, reject })),
    report: (statuses) => reports.push(statuses),
    version: () => '1.0.0',
  });
  const statuses = (offer) =>
    reports.filter(({ hash }) => hash.equals(offer.hash)).map(({ packages }) => packages[0].status);
  return { installs, calls, reports, statuses, call: (index) => until(() => calls[index]) };
}

test("each step is reported under the offer's hash, and a repeated offer starts nothing", async () => {
  const { installs, calls, reports, statuses, call } = aHost();
  const offer = packageOffer('2.0.0');

  installs.offer(offer);
  const install = await call(0);
  install.progress('downloading');
  installs.offer(offer);
  install.progress('installing');
  install.resolve();
  await installs.stop();

  expect(statuses(offer)).toEqual(['pending', 'downloading', 'installing', 'installed']);
  expect(reports.at(-1).packages).toMatchObject([
    { name: 'collector', hasVersion: '2.0.0', hasHash: offer.packages[0].hash, error: '' },
  ]);
  expect(calls).toHaveLength(1);
});

test('a failure is repeated for the same offer, and tried again under a new hash', async () => {
  const { installs, reports, statuses, call } = aHost();
  const offer = packageOffer('2.0.0');
  installs.offer(offer);
  (await call(0)).reject(new Error('No room.'));
  await until(() => statuses(offer).includes('failed'));

  installs.offer(offer);
  expect(statuses(offer)).toEqual(['pending', 'failed', 'failed']);
  expect(reports.at(-1).packages).toMatchObject([{ error: 'No room.', hasVersion: '1.0.0' }]);

  const retry = packageOffer('2.0.0');
  installs.offer(retry);
  expect((await call(1)).pkg).toBe(retry.packages[0]);
});

test('a newer offer aborts the one in flight, waits for its end, and skips those between', async () => {
  const { installs, calls, statuses, call } = aHost();
  const [first, second, third] = ['2.0.0', '3.0.0', '4.0.0'].map((each) => packageOffer(each));
  installs.offer(first);
  const overtaken = await call(0);

  installs.offer(second);
  installs.offer(third);
  await new Promise(setImmediate);
  expect(overtaken.signal.aborted).toBe(true);
  expect(calls).toHaveLength(1);

  overtaken.resolve();
  expect((await call(1)).pkg.version).toBe('4.0.0');
  expect(statuses(first)).toEqual(['pending']);
});

test('a download that a shutdown calls off is no failure', async () => {
  const { installs, statuses, call } = aHost();
  const offer = packageOffer('2.0.0');
  installs.offer(offer);
  const { signal, reject } = await call(0);
  signal.addEventListener('abort', () => reject(signal.reason));

  await installs.stop();

  expect(statuses(offer)).toEqual(['pending']);
});

test.each([
  ['nothing', [], [], 0],
  ['a lone package without a name', ['top_level'], [''], 1],
  ['an add-on', ['addon', 'top_level'], [expect.stringContaining('no add-ons'), ''], 1],
  ['two agents', ['top_level', 'top_level'], Array(2).fill(expect.stringContaining('several')), 0],
])('an offer of %s is answered package by package', async (_case, types, errors, started) => {
  const { installs, calls, reports } = aHost();
  const { hash, packages } = packageOffer('2.0.0');

  installs.offer({
    hash,
    packages: types.map((type, index) => ({ ...packages[0], type, name: 'x'.repeat(index) })),
  });
  await new Promise(setImmediate);

  expect(reports).toMatchObject([{ hash, packages: errors.map((error) => ({ error })) }]);
  expect(calls).toHaveLength(started);
});

test.each([
  ['0.160.0', 'v0.160.0', true],
  ['v0.160.0-acme.2', '0.160.0', true],
  ['0.160.1', '0.160.10', false],
  ['nightly', 'nightly', true],
  ['', '', false],
  [undefined, undefined, false],
])('whether %s and %s are the same version: %s', (a, b, same) => {
  expect(sameVersion(a, b)).toBe(same);
});
