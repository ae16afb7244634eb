import { z } from 'zod';
import { findingSchema } from '../../domain/config/finding-schema.js';
import type { Finding } from '../../domain/config/finding.js';
import { describeFinding } from '../../domain/gitops/findings.js';
import type { GitLink, SyncState } from '../../domain/gitops/model.js';
import { isSyncing, type GitSettings } from '../../domain/gitops/settings.js';
import type { Db } from '../../store/database.js';
import { readLinks, readSyncState } from '../../store/gitops.js';
import { timeOf, timeSchema } from '../schemas.js';

const ERRORS_IN_SUMMARY = 3;

export const gitLinkSchema = z
  .object({
    file: z.string().describe('The fleet file.'),
    revision: z.string().describe('The last that changed the fleet.'),
    orphaned: z.boolean().describe('It is no longer in Git, and can be changed here.'),
    defaults: z.record(z.string(), z.string()).describe('The version that Git names, by type.'),
    collectorVersion: z.string().nullable().describe('Likewise.'),
    enabledFlags: z.array(z.string()).describe('Those that Git has on, which may be enabled here.'),
    hasTapHeaders: z.boolean().describe("If Git declares none, the tap's headers may be set here."),
  })
  .meta({ id: 'GitLink' });

export type GitLinkView = z.infer<typeof gitLinkSchema>;

export function gitLinkOf(link: GitLink): GitLinkView {
  const { file, revision, orphaned, wishes, flags, hasTapHeaders } = link;
  const configs = wishes.filter(({ sort }) => sort === 'config');
  return {
    file,
    revision,
    orphaned,
    defaults: Object.fromEntries(configs.map(({ agentType, version }) => [agentType, version])),
    collectorVersion: wishes.find(({ sort }) => sort === 'collector')?.version ?? null,
    enabledFlags: flags.filter(({ enabled }) => enabled).map(({ name }) => name),
    hasTapHeaders,
  };
}

const commitSchema = z.object({ author: z.string(), subject: z.string(), time: z.string() });

const sourceSchema = z.object({
  url: z.string().nullable(),
  branch: z.string().nullable(),
  path: z.string().nullable(),
  dir: z.string().nullable(),
  interval: z.string(),
  webhook: z.boolean().describe('Whether a push can start a sync.'),
});

export const gitStatusSchema = z
  .object({
    state: z.enum(['ok', 'failing', 'pending', 'off']).describe('`pending`: no sync yet.'),
    source: sourceSchema.nullable(),
    revision: z.string().nullable().describe('The last that was accepted, which serves.'),
    commit: commitSchema.nullable(),
    refusedRevision: z.string().nullable().describe('A newer one, which changed nothing.'),
    error: z.string().nullable().describe('Why the last sync failed, with file and line.'),
    errors: z.array(findingSchema),
    warnings: z.array(findingSchema).describe('As of the last sync that succeeded.'),
    lastAttemptAt: timeSchema.nullable(),
    lastSuccessAt: timeSchema.nullable(),
    fleets: z.array(z.object({ name: z.string(), ...gitLinkSchema.shape })),
  })
  .meta({ id: 'GitStatus' });

export type GitStatusView = z.infer<typeof gitStatusSchema>;

export async function gitStatusOf(db: Db, settings: GitSettings): Promise<GitStatusView> {
  const stored = await readSyncState(db);
  const isOn = isSyncing(settings);
  const { errors, warnings, refused } = isOn ? stored : { errors: [], warnings: [], refused: null };
  const links = [...(await readLinks(db)).values()];
  return {
    state: isOn ? stateOf(stored) : 'off',
    source: isOn ? sourceOf(settings) : null,
    revision: stored.revision?.id ?? null,
    commit: stored.revision?.commit ?? null,
    refusedRevision: refused?.id ?? null,
    error: summaryOf(errors),
    errors,
    warnings,
    lastAttemptAt: timeOf(stored.answeredUpTo),
    lastSuccessAt: timeOf(stored.lastSuccessAt),
    fleets: links.map((link) => ({ name: link.fleet, ...gitLinkOf(link) })),
  };
}

function stateOf({ answeredUpTo, errors }: SyncState): GitStatusView['state'] {
  if (answeredUpTo === null) return 'pending';
  return errors.length === 0 ? 'ok' : 'failing';
}

function sourceOf(settings: GitSettings): z.infer<typeof sourceSchema> {
  const { url = null, branch = null, path, dir = null, interval, webhookSecretFile } = settings;
  const webhook = webhookSecretFile !== undefined;
  return { url, branch, path: url && path, dir, interval, webhook };
}

function summaryOf(errors: Finding[]): string | null {
  if (errors.length === 0) return null;
  const all =
    errors.length > ERRORS_IN_SUMMARY ? [`There are ${errors.length} errors in all.`] : [];
  return [...errors.slice(0, ERRORS_IN_SUMMARY).map(describeFinding), ...all].join(' ');
}

export const gitSyncSchema = gitStatusSchema
  .extend({
    requestedAt: timeSchema,
    finished: z.boolean().describe('If not, the sync goes on, and `GET /gitops` will show it.'),
  })
  .meta({ id: 'GitSync' });

export type GitSyncView = z.infer<typeof gitSyncSchema>;
