// Two processes of each role, each with links of its own to a private Postgres and Temporal.
import { startProxy } from '../test/support/proxy.js';
import { startPrivateServices } from '../test/support/services.js';
import { startStack } from '../test/support/stack.js';
import { NODES } from './plan.js';

/** By default, agents that a gateway turns away would sit out most of a round. */
const SETTINGS = { gateway: { retryAfter: '2s' } };

/** `defer` takes what has to be undone at the end, as soon as there is something. */
export async function startCluster(defer) {
  const services = await startPrivateServices();
  const restarts = [];
  defer(() => Promise.allSettled(restarts).then(() => services.stop()));

  const nodes = {};
  async function addNode(stack, name) {
    const links = {
      postgres: await startProxy(stack.databaseUrl),
      temporal: await startProxy(`grpc://${stack.temporalAddress}`),
    };
    const server = await stack.addServer(name.split('-')[0], {
      database: { url: links.postgres.url },
      temporal: { address: new URL(links.temporal.url).host },
    });
    nodes[name] = { name, server, links };
  }

  const stack = await startStack({
    services,
    settings: SETTINGS,
    processes: [],
    env: { DATABASE_URL: undefined, TEMPORAL_ADDRESS: undefined },
    prepare(stack) {
      defer(() => stopStack(stack));
      // After an uncaught error too. Postgres and Temporal then end by themselves.
      process.on('exit', () => stack.servers.forEach((server) => server.kill()));
      return Promise.all(NODES.map((name) => addNode(stack, name)));
    },
  });

  return {
    stack,
    nodes,
    killService: (name) => services.kill(name),
    restartService(name) {
      restarts.push(services.restart(name));
      return restarts.at(-1);
    },
    serversOf: (role) =>
      NODES.map((name) => nodes[name].server).filter(({ roles }) => roles === role),
  };
}

function stopStack(stack) {
  for (const server of stack.servers) {
    if (server.isRunning) process.kill(server.pid, 'SIGCONT');
  }
  return stack.stop();
}
