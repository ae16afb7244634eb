import { z } from 'zod';
import { may, type Actor } from '../../domain/access/authority.js';
import { distinct } from '../../domain/collections.js';
import { exportFleet, type FleetRecord } from '../../domain/gitops/export.js';
import type { Inspector } from '../../offload/inspector.js';
import { inSnapshot, type Db } from '../../store/database.js';
import { Configs, Defaults, Flags, type VersionRow } from '../../store/entities/fleets.js';
import { getFleet } from '../../store/fleets.js';
import { findLink } from '../../store/gitops.js';
import { getVersion } from '../../store/versions.js';
import { filesOf } from './version.js';

export const fleetExportSchema = z
  .object({
    files: z.array(z.object({ path: z.string(), body: z.string() })),
    masked: z.boolean().describe('The caller may not see its secrets, so Git would refuse it.'),
    managed: z.boolean().describe('Git manages it already, and may name other content.'),
    secrets: z.array(z.string()).describe('The configs that seem to hold any.'),
  })
  .meta({ id: 'FleetExport' });

export type FleetExportView = z.infer<typeof fleetExportSchema>;

export async function fleetExportOf(
  name: string,
  { db, actor, inspector }: { db: Db; actor: Actor; inspector: Inspector },
): Promise<FleetExportView> {
  const record = await inSnapshot(db.dataSource, (snapshot) => readRecord(snapshot, name));
  const maySee = may(actor, 'operate', record.fleet);
  const secrets: string[] = [];
  const versions: VersionRow[] = [];
  for (const version of record.versions) {
    // A bundle's text is that of its entries.
    const [redacted] = version.kind === 'config' ? await filesOf(version, true, inspector) : [];
    const hasSecrets = redacted !== undefined && redacted.body !== version.files[0]?.body;
    if (hasSecrets) secrets.push(version.name);
    const files =
      hasSecrets && !maySee ? [{ ...redacted, body: redacted.body ?? '' }] : version.files;
    versions.push({ ...version, files });
  }
  const files = exportFleet({ ...record, versions });
  const managed = (await findLink(db, name))?.orphaned === false;
  return { files, masked: !maySee && secrets.length > 0, managed, secrets: distinct(secrets) };
}

async function readRecord(db: Db, name: string): Promise<FleetRecord & { versions: VersionRow[] }> {
  const fleet = await getFleet(db, name);
  const where = { fleet: name };
  const defaults = await db.find(Defaults, { where, order: { agentType: 'ASC' } });
  const flags = await db.find(Flags, { where, order: { name: 'ASC' } });
  const configs = await db.find(Configs, { where, order: { kind: 'ASC', name: 'ASC' } });

  const versions = new Map<string, VersionRow>();
  async function include(id: string): Promise<void> {
    if (versions.has(id)) return;
    const version = await getVersion(db, id);
    versions.set(id, version);
    for (const entry of version.entries) await include(entry.version);
  }
  for (const { version } of [...defaults, ...flags.flatMap(({ variants }) => variants)]) {
    await include(version);
  }
  for (const { currentVersion } of configs) await include(currentVersion);
  return { fleet, flags, defaults, versions: [...versions.values()] };
}
