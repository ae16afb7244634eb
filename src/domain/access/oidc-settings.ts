import { z } from 'zod';
import { positiveDurationSchema } from '../duration.js';
import { titleSchema } from '../names.js';
import { httpUrlSchema } from '../url.js';
import { roleSchema } from './authority.js';
import { groupNameSchema } from './owners.js';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

function isPrivateOrEncrypted(url: string): boolean {
  const { protocol, hostname = '' } = URL.parse(url) ?? {};
  return protocol !== 'http:' || LOOPBACK.test(hostname);
}

const issuerSchema = httpUrlSchema
  .refine(isPrivateOrEncrypted, 'Give an https URL. Plain http is only for loopback.')
  .refine(
    (url) => !/[?#]|\/\.well-known\//.test(url),
    'Give the issuer alone, without /.well-known/…, a query or a fragment.',
  );

const groups = z.array(groupNameSchema).default([]);
const claim = z.string().min(1);

export const oidcSettingsSchema = z
  .strictObject({
    issuer: issuerSchema.describe("The provider's issuer URL, exactly as its tokens give it."),
    clientId: z.string().min(1).describe("Tidegate's client at the provider."),
    clientSecretFile: z.string().min(1).describe("A file with that client's secret."),
    clientAuth: z
      .enum(['client_secret_basic', 'client_secret_post'])
      .default('client_secret_basic')
      .describe('How the provider takes the secret.'),
    scopes: z
      .array(z.string().regex(/^[!#-[\]-~]+$/, 'Give each scope by itself, without spaces.'))
      .default(['profile', 'email'])
      .describe('Asked for besides `openid`. Some providers send groups only for `groups`.'),
    nameClaim: claim.default('preferred_username').describe('The claim that names a new user.'),
    groupsClaim: claim
      .default('groups')
      .describe('The claim that lists groups, or a path such as `realm_access.roles`.'),
    label: titleSchema.default('Sign in with SSO').describe('The text of the button.'),
    roles: z
      .strictObject({
        admin: groups.describe('Groups whose members are admins.'),
        operator: groups.describe('Groups whose members are operators, unless admins.'),
        viewer: groups.describe('Groups whose members are at least viewers.'),
      })
      .prefault({}),
    defaultRole: roleSchema
      .optional()
      .describe('For people in none of those groups. Without it, they are refused.'),
    trustFor: positiveDurationSchema
      .default('7d')
      .describe("How long after a person's last sign-in at the provider their API tokens work."),
  })
  .refine(({ roles, defaultRole }) => defaultRole || Object.values(roles).flat().length > 0, {
    path: ['roles'],
    error: 'Nobody could sign in. List a group under a role, or set defaultRole.',
  });

export type OidcSettings = z.output<typeof oidcSettingsSchema>;
