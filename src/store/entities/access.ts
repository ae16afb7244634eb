import type { Role } from '../../domain/access/authority.js';
import type { EnrollmentToken } from '../../domain/access/enrollment.js';
import { integer, json, key, listOf, optional, partOf, table, text, time } from './table.js';

export interface UserRow {
  name: string;
  role: Role;
  passwordHash: string | null;
  createdAt: Date;
}

export const Users = table<UserRow>('users', {
  name: key(text),
  role: text,
  passwordHash: optional(text),
  createdAt: time,
});

interface Credential {
  id: string;
  name: string;
  secretHash: string;
  expiresAt: Date | null;
  revokedAt: Date | null;
  createdAt: Date;
}

const credential = {
  id: key(text),
  name: text,
  secretHash: text,
  expiresAt: optional(time),
  revokedAt: optional(time),
  createdAt: time,
};

export interface ApiTokenRow extends Credential {
  userName: string;
}

export const ApiTokens = table<ApiTokenRow>(
  'api_tokens',
  { ...credential, userName: text },
  {
    indices: [{ name: 'api_tokens_secret', columns: ['secretHash'], unique: true }],
    foreignKeys: [partOf('api_tokens_user', 'userName', 'users', 'name')],
  },
);

export interface SignInRow {
  secretHash: string;
  /** A `link` is no sign-in itself: it opens one for each browser that follows it. */
  kind: 'browser' | 'link';
  userName: string;
  /** The token that it was made with. Null for a password. */
  tokenId: string | null;
  createdAt: Date;
  expiresAt: Date | null;
}

export const SignIns = table<SignInRow>(
  'sign_ins',
  {
    secretHash: key(text),
    kind: text,
    userName: text,
    tokenId: optional(text),
    createdAt: time,
    expiresAt: optional(time),
  },
  {
    foreignKeys: [
      partOf('sign_ins_user', 'userName', 'users', 'name'),
      partOf('sign_ins_token', 'tokenId', 'api_tokens', 'id'),
    ],
  },
);

export const SignInAttempts = table<{ key: string; count: number; since: Date }>(
  'sign_in_attempts',
  { key: key(text), count: integer, since: time },
);

export interface EnrollmentTokenRow extends Credential, EnrollmentToken {
  retention: string | null;
}

export const EnrollmentTokens = table<EnrollmentTokenRow>('enrollment_tokens', {
  ...credential,
  labels: json,
  agentType: optional(text),
  identity: listOf(text),
  retention: optional(text),
});
