import { rawRoutes, routes } from '../../dist/api/routes/index.js';
import { code, table } from './markdown.js';

const INTRODUCTION = `Routes are under \`/api/v1\`, and take an API token as \`Authorization: Bearer\`. A running server
has the full schemas at \`/api/v1/openapi.json\`.

Inputs are query parameters for \`GET\`, and otherwise fields of a JSON body; \`?\` marks an optional
one. Every change also takes \`reason\`, for the audit log. Lists answer \`{items, total, next}\`; pass
\`next\` as \`cursor\` for the following page. Errors are RFC 9457 problems with a stable \`code\`.`;

const PERMISSIONS = {
  anyone: 'Anyone, without a token',
  read: 'Every user',
  audit: 'Operators and admins; owners, for the events of their fleets',
  operate: 'Operators and admins; owners, for what belongs to their fleets',
  govern: "Admins, and the fleet's owners",
  administer: 'Admins',
  cluster: "A cluster's sync, with that cluster's token",
};

export function apiReference() {
  const permissions = Object.entries(PERMISSIONS).map(([name, who]) => [code(name), who]);
  return [
    '# API',
    INTRODUCTION,
    '## Routes',
    table(
      ['Route', 'Does', 'Permission', 'Inputs', 'Status'],
      [...routes, ...rawRoutes].map(rowOf),
    ),
    '## Permissions',
    table(['Permission', 'Held by'], permissions),
  ];
}

function rowOf({ method, path, summary, permission, query, body, status = 200, ...route }) {
  const name = `${method.toUpperCase()} ${path.replace(/:(\w+)/g, '{$1}')}`;
  const inputs = Object.entries((query ?? body ?? route.input).shape)
    .filter(([name, schema]) => name !== 'reason' && !schema.description?.startsWith('Refused:'))
    .map(([name, schema]) => code(schema.safeParse(undefined).success ? `${name}?` : name));
  const statuses = [
    status,
    route.mayCreate && '201 if it creates',
    route.mayWait && '202 if it waits',
  ];
  const answers = statuses.filter(Boolean).join(', or ');
  return [code(name), summary, code(permission), inputs.join(', '), answers];
}
