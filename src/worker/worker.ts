import { fileURLToPath } from 'node:url';
import { Runtime, type LogLevel, type WorkerOptions } from '@temporalio/worker';
import { deliveryActivities } from '../activities/delivery.js';
import { errandActivities } from '../activities/errands.js';
import { gitActivities } from '../activities/gitops.js';
import { proposalActivities } from '../activities/proposal.js';
import { rederiveActivities } from '../activities/rederive.js';
import { releaseActivities } from '../activities/releases.js';
import { retentionActivities } from '../activities/retention.js';
import { rolloutActivities } from '../activities/rollout.js';
import { upkeepActivities } from '../activities/upkeep.js';
import { requestRederivation } from '../commands/rederive.js';
import { runAsSystem } from '../commands/transaction.js';
import { messageOf } from '../domain/errors.js';
import { outboundQueueOf } from '../domain/notification/queue.js';
import { checkIntegrations } from '../integrations/checks.js';
import { Courier } from '../integrations/courier.js';
import { Outbound } from '../integrations/outbound.js';
import { Inspector } from '../offload/inspector.js';
import type { Logger } from '../server/logger.js';
import type { RoleContext, RunningRole } from '../server/role.js';
import { configLimitsOf } from '../server/settings.js';
import { connectTemporal } from '../server/temporal.js';
import { USER_AGENT } from '../server/version.js';
import { listen } from '../store/doorbell.js';
import { within } from '../system/within.js';
import { Namespace } from './namespace.js';
import { noticeRouter } from './notices.js';
import { OutboxRelay } from './outbox.js';
import { Poller } from './poller.js';
import { addWorkerChecks } from './readiness.js';

const BUNDLE = fileURLToPath(new URL('../workflows.bundle.js', import.meta.url));
/** The SDK warns of this at each start of the outbound worker, which is meant to have none. */
const NO_WORKFLOWS = 'No workflows registered';
const CONNECT_PATIENCE_MS = 10_000;

/** Starts even while Temporal is down, and begins to work once it is there. */
export async function startWorker(context: RoleContext): Promise<RunningRole> {
  const { settings, database, databaseUrl, log, isDev } = context;
  await checkIntegrations(settings, isDev);
  warnOfLocalLinks(context);
  // Before anything polls: if this fails, no poller may live on and take steps that it cannot run.
  await runAsSystem(database, requestRederivation);
  installRuntime(log);
  const temporal = connectTemporal(settings);
  const namespace = new Namespace(temporal, settings, log);
  const pumps = [new OutboxRelay(database, temporal, namespace, log).pump, noticeRouter(context)];
  // What is stored was within the limit of its day.
  const inspector = new Inspector({ ...configLimitsOf(settings), maxBytes: Infinity });
  const gitInspector = new Inspector(configLimitsOf(settings));
  const outbound = new Outbound({ ...settings.outbound, allowsLoopback: isDev, env: process.env });
  const pollers = [
    new Poller(context, mainWorker(context, inspector)),
    new Poller(context, outboundWorker(context, outbound, gitInspector)),
  ];
  addWorkerChecks(context, temporal, pollers);

  // A Temporal that hangs must not keep the process's other roles from becoming ready.
  await within(CONNECT_PATIENCE_MS, Promise.allSettled(pollers.map(({ pump }) => pump.run())));
  namespace.pump.kick();
  const ring = (): void => pumps.forEach((pump) => pump.kick());
  const doorbell = listen(databaseUrl, 'outbox', ring);
  ring();

  return {
    async stop() {
      await doorbell.close();
      await Promise.all([...pumps, namespace.pump, ...pollers].map((each) => each.stop()));
      const held = [inspector, gitInspector, outbound, temporal.connection];
      await Promise.all(held.map((each) => each.close()));
    },
  };
}

function mainWorker(context: RoleContext, inspector: Inspector): WorkerOptions {
  const { settings, database, log, probes } = context;
  return {
    taskQueue: settings.temporal.taskQueue,
    workflowBundle: { codePath: BUNDLE },
    activities: {
      ...rolloutActivities(database, log),
      ...proposalActivities(database, log),
      ...rederiveActivities(database, inspector),
      ...upkeepActivities(database, settings.agents.retention),
      ...retentionActivities(database, settings.retention, probes.metrics),
    },
    // Each holds a connection, and the outbox needs one too.
    maxConcurrentActivityTaskExecutions: settings.database.poolSize - 2,
    // How long a workflow waits for a dead worker before another takes it.
    stickyQueueScheduleToStartTimeout: '1 second',
  };
}

function outboundWorker(
  context: RoleContext,
  outbound: Outbound,
  inspector: Inspector,
): WorkerOptions {
  const { settings, database, log, probes, publicUrl, isDev } = context;
  const { channels } = settings.notifications;
  const {
    releases,
    executors: { webhooks },
  } = settings;
  const userAgent = USER_AGENT;
  const courier = new Courier(outbound, { channels, webhooks, isDev, userAgent });
  const shared = { database, metrics: probes.metrics, log };
  return {
    taskQueue: outboundQueueOf(settings.temporal.taskQueue),
    activities: {
      ...deliveryActivities({ ...shared, courier, publicUrl }),
      ...releaseActivities({ ...shared, outbound, settings: releases }),
      ...gitActivities({
        ...shared,
        outbound,
        inspector,
        webhooks,
        settings: settings.gitops,
        maxBytes: settings.limits.opampMessage,
      }),
      ...errandActivities({ database, courier, outbound, releases, publicUrl, userAgent }),
    },
    // They hold no connection while they wait, and a receiver that hangs must not hold up others.
    maxConcurrentActivityTaskExecutions: 200,
    maxConcurrentActivityTaskPolls: 2,
  };
}

function warnOfLocalLinks({ settings, isDev, publicUrl, log }: RoleContext): void {
  if (isDev || settings.publicUrl || settings.notifications.channels.length === 0) return;
  log.warn(`Notifications will link to ${publicUrl}. If people reach another, set publicUrl.`);
}

function installRuntime(log: Logger): void {
  // Its metadata can hold a failed query with its parameters, so only the error's text is kept.
  const write = (level: LogLevel, message: string, meta?: Record<string, unknown>): void => {
    const cause = meta?.error && messageOf(meta.error);
    const fields = { source: 'temporal', workflowId: meta?.workflowId, cause };
    const isTrouble = (level === 'ERROR' || level === 'WARN') && !message.startsWith(NO_WORKFLOWS);
    if (isTrouble) log.warn(fields, message);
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
