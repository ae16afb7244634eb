import { expect, test } from 'vitest';
import { z } from 'zod';
import { pageToReturnTo } from '../../../src/api/ui.js';
import { groupsOf, nameOf, roleOf } from '../../../src/domain/access/claims.js';
import { isOwner, ownerSchema } from '../../../src/domain/access/owners.js';
import { jsonSchemaOfFiles } from '../../../src/domain/gitops/schema.js';
import { parseInput } from '../../../src/domain/validation.js';
import { settingsSchema } from '../../../src/server/settings.js';

const USUAL = {
  issuer: 'https://id.example.com/realms/ops',
  clientId: 'tidegate',
  clientSecretFile: 'secret',
  roles: { admin: ['admins'], operator: ['sre'] },
};

const settingsWith = (oidc = {}) =>
  parseInput(settingsSchema, { signIn: { oidc: { ...USUAL, ...oidc } } }, 'It').signIn.oidc;
const outcomeOf = (result) => result.code ?? result;

test.each([
  [{ issuer: 'http://id.example.com' }, /Plain http is only for loopback/],
  [{ issuer: 'id.example.com' }, /one whole URL/],
  [{ issuer: 'https://id.example.com/.well-known/openid-configuration' }, /the issuer alone/],
  [{ roles: {} }, /Nobody could sign in/],
  [{ roles: { admin: [1234] } }, /in quotes/],
  [{ roles: { admins: ['sre'] } }, /"admin"/],
  [{ scopes: ['profile email'] }, /each scope by itself/],
  [{ groupClaim: 'teams' }, /groupsClaim/],
])('the settings %j are refused with their remedy', (oidc, remedy) => {
  expect(() => settingsWith(oidc)).toThrow(remedy);
});

test.each([
  ['groups', { groups: ['b', 'a', 'b'] }, ['a', 'b']],
  ['groups', { groups: 'Domain Users' }, ['Domain Users']],
  ['groups', { groups: ['a', 7, null, { id: 'b' }, '', 'c\u0000'] }, ['a']],
  ['groups', {}, []],
  ['constructor.name', {}, []],
  ['realm_access.roles', { realm_access: { roles: ['a'] } }, ['a']],
  ['https://example.com/groups', { 'https://example.com/groups': ['a'] }, ['a']],
  ['groups', { _claim_names: { groups: 'src1' } }, 'groups_withheld'],
])('the claim %s of %j gives %j', (groupsClaim, claims, expected) => {
  expect(outcomeOf(groupsOf(claims, { groupsClaim }))).toEqual(expected);
});

test.each([
  [['sre', 'admins'], undefined, 'admin'],
  [['sre'], 'viewer', 'operator'],
  [['Admins'], 'viewer', 'viewer'],
  [['Admins'], undefined, 'no_role'],
])('the groups %j with the default %s give %s', (groups, defaultRole, expected) => {
  expect(outcomeOf(roleOf(groups, settingsWith({ defaultRole })))).toBe(expected);
});

test.each([
  [{ email: 'ana@example.com' }, 'ana@example.com'],
  [{ email: 'ana@example.com', email_verified: false }, 'unusable_name'],
  [{ email: 'group:sre' }, 'unusable_name'],
  [{ preferred_username: 'ana' }, 'unusable_name'],
])('%j, named by its address, gives %s', (claims, expected) => {
  expect(outcomeOf(nameOf(claims, { nameClaim: 'email' }))).toBe(expected);
});

test('an owner is a user or a group, and neither passes for the other', () => {
  const entries = ['ana', 'group:/ops/Édge team', 'group:', 'group: sre', 'group:a\nb', 'team:sre'];
  const ana = { name: 'ana', groups: ['sre'] };
  const owners = ['ana', 'group:sre', 'sre', 'group:ana'];

  expect(entries.filter((it) => ownerSchema.safeParse(it).success)).toEqual(entries.slice(0, 2));
  const { pattern } = z.toJSONSchema(ownerSchema);
  expect(JSON.stringify(jsonSchemaOfFiles())).toContain(JSON.stringify(pattern));
  expect(entries.filter((it) => new RegExp(pattern, 'u').test(it))).toEqual(entries.slice(0, 2));
  expect(owners.filter((it) => isOwner(ana, { owners: [it] }))).toEqual(owners.slice(0, 2));
});

test.each([
  'https://elsewhere.test/fleets',
  '//elsewhere.test/fleets',
  '/\\elsewhere.test',
  '/\t/elsewhere.test',
  '/fleets/..//elsewhere.test',
  'javascript:alert(1)',
  '/api/v1/audit/export',
  '/sign-in/link?code=another',
  'http://[',
])('a sign-in does not return to %j', (wanted) => {
  expect(pageToReturnTo(wanted)).toBe('/');
});
