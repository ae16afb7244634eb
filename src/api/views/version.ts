import { z } from 'zod';
import { may, type Actor } from '../../domain/access/authority.js';
import { coverageSchema } from '../../domain/build/coverage.js';
import { findingSchema, requirementsSchema } from '../../domain/config/finding-schema.js';
import { isByOlderRules } from '../../domain/config/rules.js';
import type { Inspector } from '../../offload/inspector.js';
import type { RedactedFile } from '../../offload/redaction.js';
import type { Db } from '../../store/database.js';
import { Fleets, type VersionRow } from '../../store/entities/fleets.js';
import type { VersionSummary } from '../../store/versions.js';
import { timeSchema } from '../schemas.js';

const kindSchema = z.enum(['config', 'bundle']);

export const versionSummarySchema = z
  .object({
    id: z.string(),
    fleet: z.string(),
    kind: kindSchema,
    name: z.string(),
    agentType: z.string(),
    fragment: z.boolean(),
    partial: z.boolean(),
    entries: z
      .array(z.object({ key: z.string(), config: z.string(), version: z.string() }))
      .describe("A bundle's, in merge order."),
    notes: z.array(findingSchema),
    requirements: requirementsSchema.extend({
      rulesVersion: z.number(),
      olderRules: z.boolean().describe('They may show too little, until they are derived again.'),
    }),
    parent: z.string().nullable(),
    message: z.string().nullable(),
    author: z.string(),
    createdAt: timeSchema,
  })
  .meta({ id: 'VersionSummary' });

export type VersionSummaryView = z.infer<typeof versionSummarySchema>;

export const versionSchema = versionSummarySchema
  .extend({
    files: z.array(z.object({ key: z.string(), body: z.string().nullable() })),
    masked: z.boolean().describe('Secrets are masked, since the caller may not edit this config.'),
    errors: z.array(findingSchema).describe("By today's rules. With any, it cannot be deployed."),
  })
  .meta({ id: 'Version' });

export type VersionView = z.infer<typeof versionSchema>;

export function versionSummaryOf(version: VersionSummary): VersionSummaryView {
  // Not its hash, against which a reader of the masked text could try passwords.
  return {
    id: version.id,
    fleet: version.fleet,
    kind: version.kind,
    name: version.name,
    agentType: version.agentType,
    fragment: version.fragment,
    partial: version.partial,
    entries: version.entries,
    notes: version.notes,
    requirements: {
      requiredBy: {},
      ...version.requirements,
      rulesVersion: version.rulesVersion,
      olderRules: isByOlderRules(version),
    },
    parent: version.parent,
    message: version.message,
    author: version.author,
    createdAt: version.createdAt.toISOString(),
  };
}

/** For its author, who may read its secrets. */
export function savedVersionOf(version: VersionRow): VersionView {
  return { ...versionSummaryOf(version), files: version.files, masked: false, errors: [] };
}

/** Only those who may edit a config see its secrets. */
export async function maySeeSecrets(db: Db, actor: Actor, version: VersionRow): Promise<boolean> {
  const fleet = version.retired ? null : await db.findOneBy(Fleets, { name: version.fleet });
  return may(actor, 'operate', fleet);
}

export async function filesOf(
  { agentType, files }: VersionRow,
  masked: boolean,
  inspector: Inspector,
): Promise<RedactedFile[]> {
  return masked ? (await inspector.redact([{ agentType, files }])).flat() : files;
}

export const configSchema = z
  .object({
    fleet: z.string(),
    kind: kindSchema,
    name: z.string(),
    agentType: z.string(),
    current: z.string().describe('The latest version.'),
    fragment: z.boolean().describe('Whether the latest version is a fragment.'),
    deployed: z.string().nullable().describe("Its version that is the fleet's default, if any."),
  })
  .meta({ id: 'Config' });

export type ConfigView = z.infer<typeof configSchema>;

export const draftCheckSchema = z
  .object({
    agentType: z.string(),
    errors: z.array(findingSchema).describe('With any, a save would be refused.'),
    notes: z.array(findingSchema),
    requirements: requirementsSchema,
    coverage: coverageSchema,
  })
  .meta({ id: 'DraftCheck' });

export type DraftCheckView = z.infer<typeof draftCheckSchema>;

export const importPreviewSchema = z
  .object({ agentType: z.string(), body: z.string().describe('With masks where secrets were.') })
  .meta({ id: 'ImportPreview' });

export type ImportPreviewView = z.infer<typeof importPreviewSchema>;

export const diffSchema = z
  .object({
    from: z.string().nullable(),
    to: z.string(),
    masked: z.boolean(),
    files: z.array(
      z.object({
        key: z.string(),
        change: z.enum(['added', 'removed', 'changed', 'unchanged']),
        patch: z.string().describe('A unified diff.'),
        added: z.number(),
        removed: z.number(),
      }),
    ),
  })
  .meta({ id: 'Diff' });

export type DiffView = z.infer<typeof diffSchema>;
