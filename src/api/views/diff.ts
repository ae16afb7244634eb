import { stringify } from 'yaml';
import { z } from 'zod';
import type { Actor } from '../../domain/access/authority.js';
import { canonicalJson } from '../../domain/hash.js';
import type { ConfigFile } from '../../domain/offer/content.js';
import { revisionOf } from '../../domain/proposal/describe.js';
import type { Proposal } from '../../domain/proposal/model.js';
import type { Inspector } from '../../offload/inspector.js';
import type { Db } from '../../store/database.js';
import type { VersionRow } from '../../store/entities/fleets.js';
import { getVersion } from '../../store/versions.js';
import { diffSchema, filesOf, maySeeSecrets, type DiffView } from './version.js';

interface Reader {
  db: Db;
  actor: Actor;
  inspector: Inspector;
}

export async function diffOf(
  { db, actor, inspector }: Reader,
  fromId: string | null,
  to: VersionRow,
): Promise<DiffView> {
  const from = fromId === null ? null : await getVersion(db, fromId);
  // Both sides or neither, or a line that did not change would give its secret away.
  const masked = !(
    (await maySeeSecrets(db, actor, to)) && (await maySeeSecrets(db, actor, from ?? to))
  );
  const textOf = async (version: VersionRow | null): Promise<ConfigFile[]> => {
    if (!version) return [];
    const files = await filesOf(version, masked, inspector);
    return files.map(({ key, body }) => ({ key, body: body ?? standInFor(version, key) }));
  };
  const files = await inspector.diff(await textOf(from), await textOf(to));
  return { from: fromId, to: to.id, masked, files };
}

/** It names the file's own version, or two withheld files would read as the same text. */
function standInFor({ id, entries }: VersionRow, key: string): string {
  const version = entries.find((entry) => entry.key === key)?.version ?? id;
  return `# Version ${version} is not shown, since its secrets cannot be masked.\n`;
}

export const proposalDiffSchema = z
  .object({
    files: diffSchema.shape.files.describe('The rules, flag, tags or settings that it edits.'),
    versions: z.array(diffSchema).describe('The configs that agents would leave and get.'),
  })
  .meta({ id: 'ProposalDiff' });

export type ProposalDiffView = z.infer<typeof proposalDiffSchema>;

export async function proposalDiffOf(
  reader: Reader,
  { change, preview }: Proposal,
): Promise<ProposalDiffView> {
  const versions = [];
  for (const { from, to } of preview.comparisons) {
    versions.push(await diffOf(reader, from, await getVersion(reader.db, to)));
  }
  const revision = revisionOf(change);
  return {
    files: revision ? await diffOfDocuments(reader, revision.title, revision) : [],
    versions,
  };
}

/** As YAML with sorted keys. */
export function diffOfDocuments(
  { inspector }: Pick<Reader, 'inspector'>,
  title: string,
  { before, after }: Record<'before' | 'after', object | null>,
): Promise<DiffView['files']> {
  const asFiles = (document: object | null): ConfigFile[] =>
    document
      ? [{ key: `${title}.yaml`, body: stringify(JSON.parse(canonicalJson(document))) }]
      : [];
  return inspector.diff(asFiles(before), asFiles(after));
}
