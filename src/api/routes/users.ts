import { z } from 'zod';
import { createApiToken, createUser, deleteUser } from '../../commands/users.js';
import { revokeApiToken, updateUser, userTag } from '../../commands/users.js';
import { roleSchema } from '../../domain/access/authority.js';
import { passwordSchema } from '../../domain/access/password.js';
import { titleSchema, userNameSchema } from '../../domain/names.js';
import { getUser, listApiTokens, listUsers } from '../../store/access.js';
import { mapPage } from '../../store/paging.js';
import { changeRoute, readRoute } from '../route.js';
import { pageOf, pageQuery, timeSchema } from '../schemas.js';
import { apiTokenOf, apiTokenSchema, callerOf, callerSchema } from '../views/access.js';
import { secretSchema, userOf, userSchema } from '../views/access.js';

export const userRoutes = [
  readRoute({
    path: '/me',
    summary: 'Show who the caller is',
    permission: 'read',
    response: callerSchema,
    handle: ({ db, actor }) => callerOf(db, actor.name),
  }),

  readRoute({
    path: '/users',
    summary: 'List users',
    permission: 'read',
    query: pageQuery,
    response: pageOf(userSchema),
    handle: async ({ db, query }) => mapPage(await listUsers(db, query), userOf),
  }),

  readRoute({
    path: '/users/:name',
    summary: 'Show a user',
    permission: 'read',
    response: userSchema,
    async handle({ db, params, tag }) {
      const user = await getUser(db, params.name);
      tag(userTag(user));
      return userOf(user);
    },
  }),

  changeRoute({
    method: 'post',
    path: '/users',
    summary: 'Create a user',
    permission: 'administer',
    action: 'user.create',
    status: 201,
    body: { name: userNameSchema, role: roleSchema, password: passwordSchema.optional() },
    response: userSchema,
    handle: async ({ tx, body }) => userOf(await createUser(tx, body)),
  }),

  changeRoute({
    method: 'patch',
    path: '/users/:name',
    summary: "Change a user's role or password",
    permission: 'administer',
    action: 'user.update',
    status: 200,
    body: { role: roleSchema.optional(), password: passwordSchema.nullable().optional() },
    response: userSchema,
    async handle({ tx, params, body, ifMatch, tag }) {
      const user = await updateUser(tx, params.name, body, ifMatch);
      tag(userTag(user));
      return userOf(user);
    },
  }),

  changeRoute({
    method: 'delete',
    path: '/users/:name',
    summary: 'Delete a user, with their tokens and ownerships',
    permission: 'administer',
    action: 'user.delete',
    status: 204,
    response: z.void(),
    handle: ({ tx, params }) => deleteUser(tx, params.name),
  }),

  readRoute({
    path: '/users/:name/tokens',
    summary: "List a user's API tokens",
    permission: 'read',
    query: pageQuery,
    response: pageOf(apiTokenSchema),
    async handle({ db, params, query }) {
      const { name } = await getUser(db, params.name);
      return mapPage(await listApiTokens(db, name, query), apiTokenOf);
    },
  }),

  changeRoute({
    method: 'post',
    path: '/users/:name/tokens',
    summary: 'Create an API token for a user. Users of single sign-on may create their own',
    permission: 'administer',
    mayBeOwn: true,
    action: 'api_token.create',
    status: 201,
    body: { name: titleSchema, expiresAt: timeSchema.optional() },
    response: apiTokenSchema.extend({ token: secretSchema }),
    async handle({ tx, params, body }) {
      const created = await createApiToken(tx, params.name, body);
      return { ...apiTokenOf(created), token: created.token };
    },
  }),

  changeRoute({
    method: 'delete',
    path: '/users/:name/tokens/:id',
    summary: 'Revoke an API token. Users of single sign-on may revoke their own',
    permission: 'administer',
    mayBeOwn: true,
    action: 'api_token.revoke',
    status: 204,
    response: z.void(),
    handle: ({ tx, params }) => revokeApiToken(tx, params.name, params.id),
  }),
];
