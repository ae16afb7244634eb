import { DEFAULT_AGENT_TYPE, type AgentType } from '../domain/agent/types.js';
import { deliveryKey } from '../domain/config/delivery-key.js';
import type { Finding } from '../domain/config/finding.js';
import { formatBytes } from '../domain/config/limits.js';
import { conflict, DomainError, invalid } from '../domain/errors.js';
import type { Fleet } from '../domain/fleet/schema.js';
import { sha256 } from '../domain/hash.js';
import { nameSchema } from '../domain/names.js';
import { hashFiles } from '../domain/offer/content.js';
import { parseInput } from '../domain/validation.js';
import type { Inspector } from '../offload/inspector.js';
import { Configs, Versions, type ConfigRow, type VersionRow } from '../store/entities/fleets.js';
import { getFleet, lockFleet } from '../store/fleets.js';
import { insertAll } from '../store/sql.js';
import { getVersion } from '../store/versions.js';
import { fleetScope } from './membership.js';
import { newId } from './secrets.js';
import type { Tx } from './transaction.js';

interface NewVersion {
  fleet: string;
  name: string;
  body: string;
  agentType?: AgentType;
  fragment?: boolean;
  /** The version that was edited. Null claims that the config is new. */
  parent?: string | null;
  message?: string;
}

export async function saveVersion(
  tx: Tx,
  request: NewVersion,
  inspector: Inspector,
): Promise<VersionRow> {
  const { fleet, name, body, fragment = false } = request;
  const scope = { subject: `config/${fleet}/${name}`, fleets: [fleet] };
  tx.authorize('operate', await getFleet(tx.db, fleet), scope);
  parseInput(nameSchema, name, "The config's name");
  assertWithinLimit(body, inspector.limits.maxBytes);

  // Checked before the fleet is locked, so that a large file never holds up a rollback.
  const known = await tx.db.findOneBy(Configs, { fleet, name });
  const agentType = request.agentType ?? known?.agentType ?? DEFAULT_AGENT_TYPE;
  const { errors, notes, requirements } = await inspector.check({ body, agentType, fragment });
  assertNoErrors(errors);

  await lockFleet(tx.db, fleet);
  const config = await tx.db.findOneBy(Configs, { fleet, name });
  assertFollows(config, agentType, request.parent);

  const files = [{ key: deliveryKey(agentType, body), body }];
  const version: VersionRow = {
    id: newId(tx.now),
    fleet,
    retired: false,
    name,
    agentType,
    hash: hashFiles(files),
    digest: sha256(body),
    files,
    fragment,
    notes,
    requirements,
    parent: config?.currentVersion ?? null,
    message: request.message ?? null,
    author: tx.actor.name,
    createdAt: tx.now,
  };
  const pointer = { fleet, name, agentType, currentVersion: version.id };
  await insertAll(tx.db, Versions, [version]);
  await insertAll(tx.db, Configs, [pointer], 'replace');
  tx.audit('config.save', scope, {
    before: { version: version.parent },
    after: { version: version.id, hash: version.hash, message: version.message },
  });
  return version;
}

/** How a deploy and a rollout both begin. The check comes before the lock, which a rollback needs. */
export async function lockForDelivery(
  tx: Tx,
  request: { fleet: string; version: string },
  inspector: Inspector,
): Promise<{ fleet: Fleet; version: VersionRow }> {
  tx.authorize('operate', await getFleet(tx.db, request.fleet), fleetScope(request.fleet));
  const version = await deployableVersion(tx, request.fleet, request.version, inspector);
  return { fleet: await lockFleet(tx.db, request.fleet), version };
}

/** Checks a version again, since the rules may have learned something since it was saved. */
async function deployableVersion(
  tx: Tx,
  fleet: string,
  id: string,
  inspector: Inspector,
): Promise<VersionRow> {
  const version = await getVersion(tx.db, id);
  if (version.fleet !== fleet || version.retired) {
    const owner = version.retired ? 'a deleted fleet' : `fleet "${version.fleet}"`;
    throw invalid(
      'version_of_other_fleet',
      `Version ${id} belongs to ${owner}.`,
      `Save its text as a config of "${fleet}", and use that version.`,
    );
  }
  if (version.fragment) {
    throw invalid(
      'fragment_not_deployable',
      `Version ${id} is a fragment, which an agent cannot run alone.`,
      'Save a whole config, and use that version.',
    );
  }
  assertNoErrors(await currentErrors(version, inspector));
  return version;
}

export async function currentErrors(version: VersionRow, inspector: Inspector): Promise<Finding[]> {
  const { agentType, fragment, files } = version;
  const checks = files.map(({ body }) => inspector.check({ body, agentType, fragment }));
  return (await Promise.all(checks)).flatMap(({ errors }) => errors);
}

function assertWithinLimit(body: string, maxBytes: number): void {
  const size = Buffer.byteLength(body);
  if (size <= maxBytes) return;
  throw new DomainError({
    kind: 'too_large',
    code: 'config_too_large',
    message: `The config has ${size} bytes, and the limit is ${formatBytes(maxBytes)}.`,
    remedy: 'Make it smaller, or raise limits.configFile.',
  });
}

function assertNoErrors(errors: Finding[]): void {
  const [first] = errors;
  if (!first) return;
  const needsPlace = first.line !== undefined && !first.message.startsWith('Line ');
  const place = needsPlace ? `Line ${first.line}: ` : '';
  const others = errors.length > 1 ? ` There are ${errors.length} errors in all.` : '';
  throw invalid(
    'invalid_config',
    `An agent could not run this config. ${place}${first.message}${others}`,
    'Correct it and save it again.',
    errors,
  );
}

function assertFollows(config: ConfigRow | null, agentType: string, parent?: string | null): void {
  if (config && config.agentType !== agentType) {
    throw conflict(
      'agent_type_mismatch',
      `Config "${config.name}" is for ${config.agentType}, not ${agentType}.`,
      'Save it under another name.',
    );
  }
  const current = config?.currentVersion ?? null;
  if (parent === undefined || parent === current) return;
  throw conflict(
    'stale_parent',
    `This edit started from ${parent ?? 'nothing'}, but the current version is ${current ?? 'none'}.`,
    'Merge your change into the current version, and save with that as the parent.',
  );
}
