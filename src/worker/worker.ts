import { fileURLToPath } from 'node:url';
import { NativeConnection, Runtime, Worker, type LogLevel } from '@temporalio/worker';
import { proposalActivities } from '../activities/proposal.js';
import { rederiveActivities } from '../activities/rederive.js';
import { rolloutActivities } from '../activities/rollout.js';
import { upkeepActivities } from '../activities/upkeep.js';
import { requestRederivation } from '../commands/rederive.js';
import { runAsSystem } from '../commands/transaction.js';
import { messageOf } from '../domain/errors.js';
import { Inspector } from '../offload/inspector.js';
import type { Logger } from '../server/logger.js';
import { Pump } from '../server/pump.js';
import type { RoleContext, RunningRole } from '../server/role.js';
import { configLimitsOf } from '../server/settings.js';
import { connectTemporal, temporalAddress } from '../server/temporal.js';
import { listen } from '../store/doorbell.js';
import { Namespace } from './namespace.js';
import { OutboxRelay } from './outbox.js';

const BUNDLE = fileURLToPath(new URL('../workflows.bundle.js', import.meta.url));

/** Starts even while Temporal is down, and begins to work once it is there. */
export async function startWorker(context: RoleContext): Promise<RunningRole> {
  const { settings, database, databaseUrl, log, probes } = context;
  installRuntime(log);
  const temporal = connectTemporal(settings);
  const namespace = new Namespace(temporal, settings, log);
  const relay = new OutboxRelay(database, temporal, namespace, log);
  // What is stored was within the limit of its day.
  const inspector = new Inspector({ ...configLimitsOf(settings), maxBytes: Infinity });
  const poller = new Poller(context, inspector);
  probes.require('worker', () => {
    if (!poller.isRunning) throw new Error('It has not connected to Temporal.');
  });

  await poller.pump.run().catch(() => undefined);
  namespace.pump.kick();
  await runAsSystem(database, requestRederivation);
  const doorbell = listen(databaseUrl, 'outbox', () => relay.pump.kick());
  relay.pump.kick();

  return {
    async stop() {
      await doorbell.close();
      await Promise.all([relay.pump.stop(), namespace.pump.stop(), poller.stop()]);
      await Promise.all([inspector.close(), temporal.connection.close()]);
    },
  };
}

/** Keeps a Temporal worker running, and makes a new one if it fails. */
class Poller {
  readonly pump: Pump;
  private worker: Worker | undefined;
  private finished: Promise<void> = Promise.resolve();

  constructor(
    private readonly context: RoleContext,
    private readonly inspector: Inspector,
  ) {
    this.pump = new Pump('connect the worker to Temporal', context.log, () => this.start());
  }

  get isRunning(): boolean {
    return this.worker?.getState() === 'RUNNING';
  }

  async stop(): Promise<void> {
    await this.pump.stop();
    if (this.isRunning) this.worker?.shutdown();
    await this.finished;
  }

  private async start(): Promise<void> {
    const { settings, log } = this.context;
    const connection = await NativeConnection.connect({ address: temporalAddress(settings) });
    try {
      this.worker = await createWorker(connection, this.context, this.inspector);
    } catch (error) {
      await connection.close();
      throw error;
    }
    this.finished = this.worker
      .run()
      .finally(() => connection.close())
      .catch((error) => {
        log.error(`The Temporal worker stopped: ${messageOf(error)}`);
        this.pump.runIn(1000);
      });
  }
}

function createWorker(
  connection: NativeConnection,
  { settings, database }: RoleContext,
  inspector: Inspector,
): Promise<Worker> {
  return Worker.create({
    connection,
    namespace: settings.temporal.namespace,
    taskQueue: settings.temporal.taskQueue,
    workflowBundle: { codePath: BUNDLE },
    activities: {
      ...rolloutActivities(database),
      ...proposalActivities(database),
      ...rederiveActivities(database, inspector),
      ...upkeepActivities(database, settings.agents.retention),
    },
    // Each holds a connection, and the outbox needs one too.
    maxConcurrentActivityTaskExecutions: settings.database.poolSize - 2,
    // How long a workflow waits for a dead worker before another takes it.
    stickyQueueScheduleToStartTimeout: '1 second',
    shutdownGraceTime: '2 seconds',
    shutdownForceTime: '5 seconds',
  });
}

function installRuntime(log: Logger): void {
  // Its metadata can hold a failed query with its parameters, so only the error's text is kept.
  const write = (level: LogLevel, message: string, meta?: Record<string, unknown>): void => {
    const fields = { workflowId: meta?.workflowId, cause: meta?.error && messageOf(meta.error) };
    if (level === 'ERROR' || level === 'WARN') log.warn(fields, message);
    else log.debug(fields, message);
  };
  Runtime.install({
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
    logger: {
      log: write,
      trace: write.bind(null, 'TRACE'),
      debug: write.bind(null, 'DEBUG'),
      info: write.bind(null, 'INFO'),
      warn: write.bind(null, 'WARN'),
      error: write.bind(null, 'ERROR'),
    },
  });
}
