import { NativeConnection, Worker, type WorkerOptions } from '@temporalio/worker';
import { messageOf } from '../domain/errors.js';
import { Pump } from '../server/pump.js';
import type { RoleContext } from '../server/role.js';
import { temporalAccess } from '../server/temporal-access.js';

/** Keeps a Temporal worker running, and makes a new one if it fails. */
export class Poller {
  readonly pump: Pump;
  private worker: Worker | undefined;
  private finished: Promise<void> = Promise.resolve();

  constructor(
    private readonly context: RoleContext,
    private readonly options: WorkerOptions,
  ) {
    const task = `connect to Temporal for the task queue ${options.taskQueue}`;
    this.pump = new Pump(task, context.log, () => this.start());
  }

  private get isRunning(): boolean {
    return this.worker?.getState() === 'RUNNING';
  }

  /** Throws unless it runs, which it goes on doing through an outage. */
  connectionInUse(): NativeConnection {
    const connection = this.isRunning ? this.worker?.connection : undefined;
    if (!connection) throw new Error('It is not polling Temporal.');
    return connection;
  }

  async stop(): Promise<void> {
    await this.pump.stop();
    if (this.isRunning) this.worker?.shutdown();
    await this.finished;
  }

  private async start(): Promise<void> {
    const { settings, log } = this.context;
    const connection = await NativeConnection.connect(temporalAccess(settings));
    try {
      this.worker = await Worker.create({
        connection,
        namespace: settings.temporal.namespace,
        shutdownGraceTime: '2 seconds',
        shutdownForceTime: '5 seconds',
        ...this.options,
      });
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
