import fs from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { listen } from '../../src/store/doorbell.js';
import { aProxy } from '../support/proxy.js';
import { eventually, until } from '../support/until.js';
import { aFolder } from '../unit/embedded/support.js';

test('a doorbell keeps dialling while a file that its URL names is gone', async () => {
  const sslrootcert = join(aFolder(), 'ca.pem');
  fs.writeFileSync(sslrootcert, '');
  const postgres = await aProxy(inject('services').postgresUrl);
  const url = new URL(postgres.url);
  url.search = new URLSearchParams({ sslmode: 'disable', sslrootcert }).toString();
  const ring = vi.fn();
  const doorbell = listen(url.href, 'outbox', ring);
  onTestFinished(() => doorbell.close());
  await until(() => ring.mock.calls.length === 1);
  const read = vi.spyOn(fs, 'readFileSync');
  onTestFinished(() => read.mockRestore());

  fs.rmSync(sslrootcert);
  postgres.cut();
  await eventually(() => expect(read).toHaveBeenCalledWith(sslrootcert));
  fs.writeFileSync(sslrootcert, '');
  postgres.mend();

  await eventually(() => expect(ring).toHaveBeenCalledTimes(2));
});
