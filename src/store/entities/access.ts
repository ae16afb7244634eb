import type { Role } from '../../domain/access/authority.js';
import type { EnrollmentToken } from '../../domain/access/enrollment.js';
import { flag, integer, json, key, listOf, optional, partOf, table, text, time } from './table.js';

export interface UserRow {
  name: string;
  role: Role;
  passwordHash: string | null;
  /** With `subject`, who the user is at the identity provider. Null for a local user. */
  issuer: string | null;
  subject: string | null;
  groups: string[];
  /** Past this, no token or sign-in works until the provider has vouched for the user again. */
  confirmedUntil: Date | null;
  /** The provider's groups gave the user no role at the last sign-in. */
  disabled: boolean;
  createdAt: Date;
}

export const Users = table<UserRow>(
  'users',
  {
    name: key(text),
    role: text,
    passwordHash: optional(text),
    issuer: optional(text),
    subject: optional(text),
    groups: { ...listOf(text), default: '{}' },
    confirmedUntil: optional(time),
    disabled: { ...flag, default: false },
    createdAt: time,
  },
  { indices: [{ name: 'users_identity', columns: ['issuer', 'subject'], unique: true }] },
);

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
  /** The token that it was made with. Null for a password, and for single sign-on. */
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

export const OidcFlows = table<{ key: string; returnTo: string; expiresAt: Date }>('oidc_flows', {
  key: key(text),
  returnTo: text,
  expiresAt: time,
});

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
