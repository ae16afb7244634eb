import { OpenApiGeneratorV31, OpenAPIRegistry } from '@asteasolutions/zod-to-openapi';
import type { RouteConfig } from '@asteasolutions/zod-to-openapi';
import { z } from 'zod';
import { VERSION } from '../server/version.js';
import { problemSchema } from './problems.js';
import type { RawRoute } from './raw-route.js';
import type { Route } from './route.js';
import { heldChangeSchema } from './views/proposal.js';

export const API_BASE = '/api/v1';

const PERMISSIONS: Record<(Route | RawRoute)['permission'], string> = {
  anyone: 'Anyone.',
  read: 'Any user.',
  audit: "Operators and admins; a fleet's owners see the events that touch it.",
  operate: "Operators, admins, and the fleet's owners.",
  govern: "Admins, and the fleet's owners.",
  administer: 'Admins.',
  cluster: "The cluster's sync, with that cluster's token.",
};

export function openApiDocument(routes: Route[], rawRoutes: RawRoute[]): object {
  const registry = new OpenAPIRegistry();
  registry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  for (const route of routes) registry.registerPath(operationOf(route));
  for (const route of rawRoutes) registry.registerPath(rawOperationOf(route));
  return new OpenApiGeneratorV31(registry.definitions).generateDocument({
    openapi: '3.1.0',
    info: { title: 'Tidegate', version: VERSION },
    servers: [{ url: API_BASE }],
    security: [{ token: [] }],
  });
}

const REFUSAL = {
  description: 'A refusal or a failure.',
  ...contentOf(problemSchema, 'application/problem+json'),
};

function paramsOf({ path }: Route | RawRoute): z.ZodObject {
  const names = [...path.matchAll(/:(\w+)/g)].map(([, name = '']) => name);
  return z.object(Object.fromEntries(names.map((name) => [name, z.string()])));
}

function operationOf(route: Route): RouteConfig {
  const params = paramsOf(route);
  const status = route.method === 'get' ? 200 : route.status;
  const success = { description: 'Success.', ...(status !== 204 && contentOf(route.response)) };
  const hasDryRun = route.method !== 'get' && 'dryRun' in (route.body as z.ZodObject).shape;

  return {
    ...headingOf(route),
    request:
      route.method === 'get'
        ? { params, query: route.query as z.ZodObject }
        : { params, headers: headersOf(route.method), body: contentOf(route.body) },
    responses: {
      ...(hasDryRun && { 200: { ...success, description: 'The preview of a dry run.' } }),
      [status]: success,
      ...('mayCreate' in route && { 201: { ...success, description: 'Created.' } }),
      ...('mayWait' in route && {
        202: { description: 'The change waits for approval.', ...contentOf(heldChangeSchema) },
      }),
      default: REFUSAL,
    },
  };
}

function rawOperationOf(route: RawRoute): RouteConfig {
  const { method, input, status, response, contentType } = route;
  const content = status === 200 && contentOf(response, contentType);
  return {
    ...headingOf(route),
    ...(route.permission === 'anyone' && { security: [] }),
    request: {
      params: paramsOf(route),
      ...(method === 'get' ? { query: input as z.ZodObject } : { body: contentOf(input) }),
    },
    responses: { [status]: { description: 'Success.', ...content }, default: REFUSAL },
  };
}

function headingOf(
  route: Route | RawRoute,
): Pick<
  RouteConfig,
  'method' | 'path' | 'operationId' | 'summary' | 'description' | 'tags' | 'x-permission'
> {
  const segments = route.path.split('/').slice(1);
  return {
    method: route.method,
    path: route.path.replace(/:(\w+)/g, '{$1}'),
    operationId: [route.method, ...segments].join('-').replaceAll(':', 'by-'),
    summary: route.summary,
    description: `Who may: ${PERMISSIONS[route.permission]}`,
    tags: segments.slice(0, 1),
    'x-permission': route.permission,
  };
}

function contentOf(
  schema: z.ZodType,
  type = 'application/json',
): { content: Record<string, { schema: z.ZodType }> } {
  return { content: { [type]: { schema } } };
}

function headersOf(method: Route['method']): z.ZodObject | undefined {
  if (method === 'delete') return undefined;
  return z.object({ [method === 'post' ? 'Idempotency-Key' : 'If-Match']: z.string().optional() });
}
