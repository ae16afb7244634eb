import { Client, Connection } from '@temporalio/client';
import { required, type Settings } from './settings.js';

const CALL_DEADLINE_MS = 5000;

export function temporalAddress({ temporal }: Settings): string {
  return required(temporal.address, 'TEMPORAL_ADDRESS', 'localhost:7233');
}

/** Connects on first use, so that a role can start while Temporal is down. */
export function connectTemporal(settings: Settings): Client {
  const connection = Connection.lazy({
    address: temporalAddress(settings),
    connectTimeout: CALL_DEADLINE_MS,
    // Callers retry by themselves, and gRPC would otherwise wait up to two minutes to redial.
    interceptors: [],
    channelArgs: {
      'grpc.initial_reconnect_backoff_ms': 200,
      'grpc.max_reconnect_backoff_ms': 1000,
    },
  });
  return new Client({ connection, namespace: settings.temporal.namespace });
}

export function withDeadline<Result>(client: Client, call: () => Promise<Result>): Promise<Result> {
  return client.withDeadline(Date.now() + CALL_DEADLINE_MS, call);
}
