import { OpenApiGeneratorV31, OpenAPIRegistry } from '@asteasolutions/zod-to-openapi';
import type { RouteConfig } from '@asteasolutions/zod-to-openapi';
import { z } from 'zod';
import { VERSION } from '../server/version.js';
import { problemSchema } from './problems.js';
import type { Route } from './route.js';
import { heldChangeSchema } from './views/proposal.js';

export const API_BASE = '/api/v1';

const PERMISSIONS: Record<Route['permission'], string> = {
  read: 'Any user.',
  audit: "Operators and admins; a fleet's owners see the events that touch it.",
  operate: "Operators, admins, and the fleet's owners.",
  govern: "Admins, and the fleet's owners.",
  administer: 'Admins.',
};

export function openApiDocument(routes: Route[]): object {
  const registry = new OpenAPIRegistry();
  registry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  for (const route of routes) registry.registerPath(operationOf(route));
  return new OpenApiGeneratorV31(registry.definitions).generateDocument({
    openapi: '3.1.0',
    info: { title: 'Tidegate', version: VERSION },
    servers: [{ url: API_BASE }],
    security: [{ token: [] }],
  });
}

function operationOf(route: Route): RouteConfig {
  const segments = route.path.split('/').slice(1);
  const names = segments.filter((each) => each.startsWith(':')).map((each) => each.slice(1));
  const params = z.object(Object.fromEntries(names.map((name) => [name, z.string()])));
  const status = route.method === 'get' ? 200 : route.status;
  const json = (schema: z.ZodType): { content: Record<string, { schema: z.ZodType }> } => ({
    content: { 'application/json': { schema } },
  });
  const success = { description: 'Success.', ...(status !== 204 && json(route.response)) };
  const hasDryRun = route.method !== 'get' && 'dryRun' in (route.body as z.ZodObject).shape;

  return {
    method: route.method,
    path: route.path.replace(/:(\w+)/g, '{$1}'),
    operationId: [route.method, ...segments].join('-').replaceAll(':', 'by-'),
    summary: route.summary,
    description: `Who may: ${PERMISSIONS[route.permission]}`,
    tags: segments.slice(0, 1),
    'x-permission': route.permission,
    request:
      route.method === 'get'
        ? { params, query: route.query as z.ZodObject }
        : { params, headers: headersOf(route.method), body: json(route.body) },
    responses: {
      ...(hasDryRun && { 200: { ...success, description: 'The preview of a dry run.' } }),
      [status]: success,
      ...('mayCreate' in route && { 201: { ...success, description: 'Created.' } }),
      ...('mayWait' in route && {
        202: { description: 'The change waits for approval.', ...json(heldChangeSchema) },
      }),
      default: {
        description: 'A refusal or a failure.',
        content: { 'application/problem+json': { schema: problemSchema } },
      },
    },
  };
}

function headersOf(method: Route['method']): z.ZodObject | undefined {
  if (method === 'delete') return undefined;
  return z.object({ [method === 'post' ? 'Idempotency-Key' : 'If-Match']: z.string().optional() });
}
