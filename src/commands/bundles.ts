import type { ConfigFile } from '../domain/config/dialect.js';
import { inMergeOrder, sharedType, type Entry } from '../domain/config/entries.js';
import { formatBytes } from '../domain/config/limits.js';
import { offerBytes } from '../domain/config/offer-size.js';
import { DomainError, invalid } from '../domain/errors.js';
import { nearest } from '../domain/nearest.js';
import { TAPPED_TYPE, tapEntry } from '../domain/offer/tap.js';
import type { Checker } from '../offload/inspector.js';
import { Configs, type ConfigRow, type VersionRow } from '../store/entities/fleets.js';
import { getVersion } from '../store/versions.js';
import { deriveOrRefuse } from './checks.js';
import type { Tx } from './transaction.js';
import { appendVersion, authorizeSave, type SaveRequest } from './versions.js';

interface NewBundleVersion extends SaveRequest {
  entries: Entry[];
  partial?: boolean;
}

/** Takes a snapshot: each entry keeps the version that its config has now. */
export async function saveBundle(
  tx: Tx,
  request: NewBundleVersion,
  { inspector, maxBytes }: { inspector: Checker; maxBytes: number },
): Promise<VersionRow> {
  const { fleet, name, partial = false } = request;
  const { exportTap } = await authorizeSave(tx, { fleet, kind: 'bundle', name });
  const configs = await tx.db.findBy(Configs, { fleet, kind: 'config' });
  const members = inMergeOrder(request.entries).map(({ key, config }) => ({
    key,
    config: configNamed(config, configs),
  }));
  const agentType = sharedType(members.map(({ config }) => config));

  const entries = [];
  const files = [];
  for (const { key, config } of members) {
    const version = await getVersion(tx.db, config.currentVersion);
    entries.push({ key, config: config.name, version: version.id });
    files.push({ key, body: version.files[0]?.body ?? '' });
    // As it grows, so that no more is read and checked than could be sent.
    assertFits(files, maxBytes, 'its entries');
  }
  const text = { kind: 'bundle', agentType, files, entries, fragment: false, partial } as const;
  const derivation = await deriveOrRefuse(text, inspector);
  if (exportTap && agentType === TAPPED_TYPE) {
    const tap = tapEntry(exportTap, derivation.tapPoints);
    assertFits([...files, tap], maxBytes, "its entries and the fleet's export tap");
  }
  return appendVersion(tx, request, { ...text, ...derivation });
}

function configNamed(name: string, configs: ConfigRow[]): ConfigRow {
  const config = configs.find((each) => each.name === name);
  if (config) return config;
  const meant = nearest(
    name,
    configs.map((each) => each.name),
  );
  const remedy = meant
    ? `Did you mean "${meant}"?`
    : 'Save it first, as a fragment if it is only a part.';
  throw invalid('unknown_config', `This fleet has no config "${name}".`, remedy);
}

function assertFits(files: ConfigFile[], maxBytes: number, contents: string): void {
  if (offerBytes(files) <= maxBytes) return;
  const limit = formatBytes(maxBytes);
  throw new DomainError({
    kind: 'too_large',
    code: 'bundle_too_large',
    message: `A bundle travels in one message, which with ${contents} would be over ${limit}.`,
    remedy: 'Leave entries out, or raise limits.opampMessage.',
  });
}
