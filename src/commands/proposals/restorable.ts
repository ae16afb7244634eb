import { chunks } from '../../domain/collections.js';
import { deliveryKey } from '../../domain/config/delivery-key.js';
import { MASK } from '../../domain/config/redaction/mask.js';
import { conflict, invalid } from '../../domain/errors.js';
import { digestOf } from '../../domain/hash.js';
import { hashFiles } from '../../domain/offer/content.js';
import type { Inspector } from '../../offload/inspector.js';
import { Versions } from '../../store/entities/fleets.js';
import { readPasts, type Past } from '../../store/movers.js';
import { insertAll } from '../../store/batches.js';
import { checkText } from '../checks.js';
import type { Tx } from '../transaction.js';
import { newVersion } from '../versions.js';

/** No config can have this name, so these versions stay out of every config's history. */
const RESTORED = '(restored)';
const AGENTS_PER_READ = 100;
const OTHERWISE = 'Choose the config policy keep, or move it to a fleet that serves its config.';

interface Restorable {
  /** By agent id. */
  versions: Map<string, string>;
  /** Those among them that were made from agents' reports. */
  made: Set<string>;
}

/** The version that each of these members had before it joined. */
export async function restorableVersions(
  tx: Tx,
  fleet: string,
  ids: string[],
  inspector: Inspector,
): Promise<Restorable> {
  const versions = new Map<string, string>();
  const byText = new Map<string, string>();

  async function versionOfReport(past: Past): Promise<string> {
    const body = await ownTextOf(past, inspector);
    const key = digestOf([past.type, body]);
    const version = byText.get(key) ?? (await storedVersionOf(tx, fleet, past, body, inspector));
    byText.set(key, version);
    return version;
  }

  for (const some of chunks(ids, AGENTS_PER_READ)) {
    for (const past of await readPasts(tx.db, fleet, some)) {
      versions.set(past.id, past.priorVersion ?? (await versionOfReport(past)));
    }
  }
  return { versions, made: new Set(byText.values()) };
}

async function ownTextOf({ name, type, files }: Past, inspector: Inspector): Promise<string> {
  // A collector's whole config has the empty key, whatever else it reports beside it.
  const reported = (files?.length === 1 ? files[0] : files?.find(({ key }) => key === ''))?.body;
  const body =
    reported && type === 'otelcol' ? await inspector.withoutAdditions(reported) : reported;
  if (!body) {
    throw conflict(
      'nothing_to_restore',
      `${name} ran no version before it joined, and reported no effective config that can be read.`,
      OTHERWISE,
    );
  }
  if (!body.includes(MASK)) return body;
  throw invalid(
    'masked_secret',
    `The config that ${name} had before it joined held secrets, which Tidegate never stores.`,
    OTHERWISE,
  );
}

async function storedVersionOf(
  tx: Tx,
  fleet: string,
  { name, type: agentType }: Past,
  body: string,
  inspector: Inspector,
): Promise<string> {
  const files = [{ key: deliveryKey(agentType, body), body }];
  const text = { kind: 'config', agentType, files, fragment: false, partial: false } as const;
  const { errors, derivation } = await checkText(text, inspector);
  if (errors.length > 0) {
    const message = `An agent could not run the config that ${name} had before it joined.`;
    throw invalid('invalid_config', message, OTHERWISE, errors);
  }
  const stored = await tx.db.findOne(Versions, {
    select: { id: true },
    where: { fleet, name: RESTORED, retired: false, agentType, hash: hashFiles(files) },
  });
  if (stored) return stored.id;

  const origin = { fleet, name: RESTORED, parent: null, message: `As reported by ${name}.` };
  const version = newVersion(tx, origin, { ...text, ...derivation, entries: [] });
  await insertAll(tx.db, Versions, [version]);
  return version.id;
}
