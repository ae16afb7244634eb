import { Client, Connection } from '@temporalio/client';
import { afterAll, beforeAll, inject } from 'vitest';

/** A client of the shared Temporal, as `client` once the tests run. */
export function useTemporal() {
  const temporal = {};
  beforeAll(async () => {
    const connection = await Connection.connect({ address: inject('services').temporalAddress });
    temporal.client = new Client({ connection });
  });
  afterAll(() => temporal.client?.connection.close());
  return temporal;
}
