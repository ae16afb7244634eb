import compression from 'compression';
import express, { type Express } from 'express';
import helmet from 'helmet';
import { notFound } from '../domain/errors.js';
import { clip } from '../domain/text.js';
import { readWebhookSecret } from '../integrations/git/access.js';
import { Inspector } from '../offload/inspector.js';
import { closeServer, listenOn } from '../server/listen.js';
import { expectPostgres } from '../server/readiness.js';
import { createPortServer } from '../server/port-server.js';
import type { RoleContext, RunningRole } from '../server/role.js';
import { configLimitsOf } from '../server/settings.js';
import { EventHub } from './event-hub.js';
import { Handlers } from './handlers.js';
import { observeRequests } from './observation.js';
import { API_BASE, openApiDocument } from './openapi.js';
import { answerProblems } from './problems.js';
import { rawRoutes, routes } from './routes/index.js';
import { signBrowserIn } from './routes/sign-in.js';
import { SingleSignOn } from './single-sign-on.js';
import { uiPages } from './ui.js';

/** Longer than the idle limits of clients and load balancers, so that they close first. */
const KEEP_ALIVE_MS = 65_000;

/** The UI's page replaces this with a policy of its own. */
const LOAD_NOTHING = {
  useDefaults: false,
  directives: { defaultSrc: ["'none'"], frameAncestors: ["'none'"] },
};

export async function startApi(context: RoleContext): Promise<RunningRole> {
  const { settings, database, probes } = context;
  await readWebhookSecret(settings.gitops);
  const singleSignOn = await SingleSignOn.start(context);
  // Two, so that a deploy's check never queues behind what people are looking at. Changes have
  // two threads, so that one large file does not hold up the deploy of a fix either.
  const limits = configLimitsOf(settings);
  const inspectors = { reads: new Inspector(limits), changes: new Inspector(limits, 2) };
  const events = new EventHub(context.databaseUrl);
  const app = createApp(context, new Handlers(context, inspectors, events, singleSignOn));
  const options = { keepAliveTimeout: KEEP_ALIVE_MS };
  const server = await createPortServer(context, 'api', options, (request, response) => {
    if (!probes.answer(request, response, 'api')) app(request, response);
  });
  probes.require('api', () => expectPostgres(database));
  return {
    port: await listenOn(server, settings, '--port'),
    async stop() {
      await Promise.all([events.close(), closeServer(server)]);
      await Promise.all([inspectors.reads.close(), inspectors.changes.close()]);
      await singleSignOn?.close();
    },
  };
}

function createApp(context: RoleContext, handlers: Handlers): Express {
  const { settings, log } = context;
  const api = express.Router();
  const document = openApiDocument(routes, rawRoutes);
  api.get('/openapi.json', (_request, response) => response.json(document));
  for (const route of rawRoutes) api[route.method](route.path, handlers.ofRaw(route));
  for (const route of routes) api[route.method](route.path, handlers.of(route));
  const ui = uiPages((request, response, link) =>
    signBrowserIn(handlers.rawCall(request, response), { link }),
  );

  return express()
    .set('etag', false)
    .set('trust proxy', settings.trustedProxies)
    .use(observeRequests(context))
    .use(helmet({ contentSecurityPolicy: LOAD_NOTHING, xFrameOptions: { action: 'deny' } }))
    .use(API_BASE, api)
    .use('/assets', compression())
    .use(ui)
    .use(({ method, path }) => {
      const remedy = `The routes are listed in ${API_BASE}/openapi.json.`;
      throw notFound('route', `${method} ${clip(path, 200)}`, remedy);
    })
    .use(answerProblems(log));
}
