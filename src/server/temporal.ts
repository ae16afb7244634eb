import { Client, Connection, type ConnectionLike } from '@temporalio/client';
import type { Settings } from './settings.js';
import { temporalAccess } from './temporal-access.js';

const CALL_DEADLINE_MS = 5000;

/** Connects on first use, so that a role can start while Temporal is down. */
export function connectTemporal(settings: Settings): Client {
  const connection = Connection.lazy({
    ...temporalAccess(settings),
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

/** Rejects unless Temporal answers on this connection, and has the namespace. */
export function pingTemporal(connection: ConnectionLike, { temporal }: Settings): Promise<object> {
  const { namespace } = temporal;
  const ask = (): Promise<object> => connection.workflowService.describeNamespace({ namespace });
  return connection.withDeadline(Date.now() + CALL_DEADLINE_MS, ask);
}
