import { createServer } from 'node:http';
import { promisify } from 'node:util';
import express, { type Express, type RequestHandler } from 'express';
import helmet from 'helmet';
import { Histogram } from 'prom-client';
import { notFound } from '../domain/errors.js';
import { clip } from '../domain/text.js';
import { Inspector } from '../offload/inspector.js';
import { closeServer, listenOn } from '../server/listen.js';
import type { RoleContext, RunningRole } from '../server/role.js';
import { configLimitsOf } from '../server/settings.js';
import { databaseTime } from '../store/sql.js';
import { authenticate } from './authentication.js';
import { answerChange, answerRead } from './dispatch.js';
import { landingPages } from './landing.js';
import { API_BASE, openApiDocument } from './openapi.js';
import { answerProblems } from './problems.js';
import type { Route } from './route.js';
import { routes } from './routes/index.js';

/** Longer than the idle limits of clients and load balancers, so that they close first. */
const KEEP_ALIVE_MS = 65_000;

type Inspectors = Record<'reads' | 'changes', Inspector>;

export async function startApi(context: RoleContext): Promise<RunningRole> {
  const { settings, database, probes } = context;
  // Two, so that a deploy's check never queues behind what people are looking at. Changes have
  // two threads, so that one large file does not hold up the deploy of a fix either.
  const limits = configLimitsOf(settings);
  const inspectors = { reads: new Inspector(limits), changes: new Inspector(limits, 2) };
  const app = createApp(context, inspectors);
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    if (!probes.answer(request, response)) app(request, response);
  });
  probes.require('api', () => databaseTime(database.manager));
  return {
    port: await listenOn(server, settings, '--port'),
    async stop() {
      await closeServer(server);
      await Promise.all([inspectors.reads.close(), inspectors.changes.close()]);
    },
  };
}

function createApp(context: RoleContext, inspectors: Inspectors): Express {
  const api = express.Router();
  const document = openApiDocument(routes);
  api.get('/openapi.json', (_request, response) => response.json(document));
  const handlerOf = handlers(context, inspectors);
  for (const route of routes) api[route.method](route.path, handlerOf(route));

  return express()
    .set('etag', false)
    .use(helmet())
    .use(API_BASE, api)
    .use(landingPages(context.publicUrl))
    .use(({ method, path }) => {
      const remedy = `The routes are listed in ${API_BASE}/openapi.json.`;
      throw notFound('route', `${method} ${clip(path, 200)}`, remedy);
    })
    .use(answerProblems(context.log, context.settings.limits.apiBody));
}

function handlers(context: RoleContext, inspectors: Inspectors): (route: Route) => RequestHandler {
  const { settings, database, probes } = context;
  // Whatever the content type says: `curl -d` calls JSON a form.
  const readBody = promisify(express.json({ limit: settings.limits.apiBody, type: () => true }));
  const durations = new Histogram({
    name: 'tidegate_api_request_seconds',
    help: 'How long API requests take.',
    labelNames: ['method', 'route', 'status'],
    registers: [probes.metrics],
  });

  return (route) => async (request, response) => {
    const stopTimer = durations.startTimer({ method: route.method, route: route.path });
    response.on('finish', () => stopTimer({ status: response.statusCode }));
    response.set('Cache-Control', 'no-store');

    // Before the body is read, so that a stranger cannot make us parse one.
    const identity = await authenticate(database.manager, request);
    const inspector = route.method === 'get' ? inspectors.reads : inspectors.changes;
    const exchange = { ...identity, request, database, services: { settings, inspector } };
    if (route.method !== 'get') await readBody(request, response);
    const { status, body, headers } =
      route.method === 'get'
        ? await answerRead(route, exchange)
        : await answerChange(route, exchange);
    response.status(status).set(headers).json(body);
  };
}
