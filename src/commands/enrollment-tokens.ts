import type { AgentType } from '../domain/agent/types.js';
import { notFound } from '../domain/errors.js';
import type { Labels } from '../domain/names.js';
import { EnrollmentTokens, type EnrollmentTokenRow } from '../store/entities/access.js';
import { newCredential } from './secrets.js';
import type { Scope, Tx } from './transaction.js';

interface NewEnrollmentToken {
  name: string;
  labels?: Labels;
  agentType?: AgentType;
  identity?: string[];
  expiresAt?: string;
  retention?: string;
}

export const tokenScope = (id: string): Scope => ({ subject: `enrollment-token/${id}` });

export async function createEnrollmentToken(
  tx: Tx,
  request: NewEnrollmentToken,
): Promise<EnrollmentTokenRow & { token: string }> {
  tx.authorize('administer', null, { subject: 'enrollment-tokens' });
  const { secret, credential } = newCredential('enrollment', request, tx.now);
  const settings = {
    labels: request.labels ?? {},
    agentType: request.agentType ?? null,
    identity: request.identity ?? [],
    retention: request.retention ?? null,
  };
  const row = { ...credential, ...settings };
  await tx.db.insert(EnrollmentTokens, row);
  tx.touch('tokens', [row.id]);
  tx.audit('enrollment_token.create', tokenScope(row.id), {
    after: { name: row.name, expiresAt: row.expiresAt, ...settings },
  });
  return { ...row, token: secret };
}

/** The row stays, since its agents remain bound to it until another token takes them over. */
export async function revokeEnrollmentToken(tx: Tx, id: string): Promise<void> {
  tx.authorize('administer', null, tokenScope(id));
  const token = await tx.db.findOneBy(EnrollmentTokens, { id });
  if (!token) throw notFound('enrollment token', id, 'List the tokens to find its id.');
  if (token.revokedAt !== null) return;
  await tx.db.update(EnrollmentTokens, { id }, { revokedAt: tx.now });
  tx.touch('tokens', [id]);
  tx.audit('enrollment_token.revoke', tokenScope(id), { before: { name: token.name } });
}
