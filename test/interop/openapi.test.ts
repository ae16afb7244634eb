import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { currentOpenApi, RELEASED } from '../../scripts/released.js';
import { breakingChanges, buildOasdiff } from './oasdiff/compare.js';

beforeAll(buildOasdiff, 600_000);

/** The released document after `edit`, which gets the parts that these tests change. */
function edited(edit) {
  const document = JSON.parse(readFileSync(RELEASED.openApi, 'utf8'));
  const { paths, components } = document;
  const newUser = paths['/users'].post.requestBody.content['application/json'].schema;
  edit({ paths, newUser, ...components.schemas });
  return document;
}

test('the API breaks no client of the last release', async () => {
  expect(await breakingChanges(await currentOpenApi())).toEqual([]);
});

test.each([
  ['api-path-removed-without-deprecation', ({ paths }) => delete paths['/audit/verify']],
  ['api-removed-without-deprecation', ({ paths }) => delete paths['/users'].post],
  [
    'response-required-property-removed',
    ({ Verification }) => {
      delete Verification.properties.head;
      Verification.required = Verification.required.filter((name) => name !== 'head');
    },
  ],
  ['response-optional-property-removed', ({ Problem }) => delete Problem.properties.errors],
  [
    'response-property-became-nullable',
    ({ Verification }) => (Verification.properties.head.type = ['string', 'null']),
  ],
  [
    'new-required-request-property',
    ({ newUser }) => {
      newUser.properties.team = { type: 'string' };
      newUser.required.push('team');
    },
  ],
  ['request-property-became-required', ({ newUser }) => newUser.required.push('password')],
  ['request-property-removed', ({ newUser }) => delete newUser.properties.password],
  ['request-property-enum-value-removed', ({ newUser }) => newUser.properties.role.enum.pop()],
])('the comparison reports %s', async (id, edit) => {
  expect(await breakingChanges(edited(edit))).toContainEqual(expect.stringMatching(`^${id}:`));
});

test('new routes, fields, states and kinds pass', async () => {
  const grown = edited(({ paths, newUser, Verification, Rollout }) => {
    paths['/audit/summary'] = { get: { ...paths['/audit/verify'].get, operationId: 'summary' } };
    newUser.properties.team = { type: 'string' };
    newUser.properties.role.enum.push('auditor');
    Verification.properties.tookMs = { type: 'number' };
    Verification.required.push('tookMs');
    Rollout.properties.state.enum.push('scheduled');
  });

  expect(await breakingChanges(grown)).toEqual([]);
});
