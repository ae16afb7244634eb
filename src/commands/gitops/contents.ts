import { inMergeOrder } from '../../domain/config/entries.js';
import { canonicalJson } from '../../domain/hash.js';
import type { VersionRef } from '../../domain/offer/content.js';
import { Configs, Versions, type VersionRow } from '../../store/entities/fleets.js';
import type { ConfigKey } from '../../store/versions.js';
import { saveBundle } from '../bundles.js';
import type { Tx } from '../transaction.js';
import { saveConfig } from '../versions.js';
import { about, type FleetWork, type Means } from './work.js';

/** The current version of each config and bundle that the fleet file names. */
export type Contents = (name: string) => VersionRow;

/** Agents cannot tell two such versions apart, so one is no reason to move them off the other. */
export function isSameContent(left: VersionRef | undefined, right: VersionRef): boolean {
  return left?.hash === right.hash && left.partial === right.partial;
}

/** Saves a version of each config and bundle that has changed. */
export async function applyContents(tx: Tx, work: FleetWork, means: Means): Promise<Contents> {
  const { name: fleet, configs, bundles } = work.declared;
  const { checker, maxBytes } = means;
  const message = tx.reason;
  const versions = new Map<string, VersionRow>();

  async function keepOrSave(
    key: ConfigKey,
    isCurrent: (version: VersionRow) => boolean,
    save: () => Promise<VersionRow>,
  ): Promise<void> {
    const current = await currentVersionOf(tx, key);
    if (current && isCurrent(current)) return void versions.set(key.name, current);
    const saved = await about(work, `${key.kind}s.${key.name}`, save);
    versions.set(key.name, saved);
    work.outcome.saved.push(saved);
  }

  for (const { name, body, agentType, fragment, hash } of configs) {
    await keepOrSave(
      { fleet, kind: 'config', name },
      (now) => now.hash === hash && now.fragment === fragment && now.agentType === agentType,
      () => saveConfig(tx, { fleet, name, body, agentType, fragment, message }, checker),
    );
  }
  for (const [name, { entries, partial }] of Object.entries(bundles)) {
    const pinned = inMergeOrder(entries).map((entry) => ({
      ...entry,
      version: versions.get(entry.config)?.id,
    }));
    const request = { fleet, name, entries, partial, message };
    await keepOrSave(
      { fleet, kind: 'bundle', name },
      (now) => now.partial === partial && canonicalJson(now.entries) === canonicalJson(pinned),
      () => saveBundle(tx, request, { inspector: checker, maxBytes }),
    );
  }
  return (name) => {
    const version = versions.get(name);
    if (!version) throw new Error(`Fleet ${fleet} was let through without its config ${name}.`);
    return version;
  };
}

async function currentVersionOf(tx: Tx, key: ConfigKey): Promise<VersionRow | null> {
  const config = await tx.db.findOneBy(Configs, key);
  return config && tx.db.findOneBy(Versions, { id: config.currentVersion });
}
