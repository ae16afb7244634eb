import { DEFAULT_AGENT_TYPE } from '../domain/agent/types.js';
import type { Coverage } from '../domain/build/coverage.js';
import { deliveryKey } from '../domain/config/delivery-key.js';
import { textToSave } from '../domain/config/dialects.js';
import type { Finding } from '../domain/config/finding.js';
import { formatBytes } from '../domain/config/limits.js';
import { conflict, DomainError } from '../domain/errors.js';
import type { Fleet } from '../domain/fleet/schema.js';
import { sha256 } from '../domain/hash.js';
import { nameSchema } from '../domain/names.js';
import { hashFiles } from '../domain/offer/content.js';
import { needsOf } from '../domain/offer/tap.js';
import { parseInput } from '../domain/validation.js';
import type { Checker } from '../offload/inspector.js';
import { readCoverage } from '../store/coverage.js';
import { Configs, Versions, type ConfigRow, type VersionRow } from '../store/entities/fleets.js';
import { getFleet, lockFleet } from '../store/fleets.js';
import { insertAll } from '../store/batches.js';
import type { ConfigKey } from '../store/versions.js';
import { checkText, deriveOrRefuse, type Derivation, type Text } from './checks.js';
import { assertNotInGit } from './gitops/guard.js';
import { newId } from './secrets.js';
import type { Scope, Tx } from './transaction.js';

export interface SaveRequest {
  fleet: string;
  name: string;
  /** The version that was edited. Null claims that the name is new. */
  parent?: string | null;
  message?: string;
}

interface NewConfigVersion extends SaveRequest {
  body: string;
  agentType?: string;
  fragment?: boolean;
}

export async function saveConfig(
  tx: Tx,
  request: NewConfigVersion,
  inspector: Checker,
): Promise<VersionRow> {
  const { text } = await draftConfig(tx, request, inspector);
  const derivation = await deriveOrRefuse(text, inspector);
  return appendVersion(tx, request, { ...text, ...derivation, entries: [] });
}

export interface DraftCheck extends Pick<Derivation, 'notes' | 'requirements'> {
  agentType: string;
  errors: Finding[];
  coverage: Coverage;
}

/** What a save would find. Errors are its result, not a refusal. */
export async function checkConfig(
  tx: Tx,
  request: NewConfigVersion,
  inspector: Checker,
): Promise<DraftCheck> {
  const { fleet, text } = await draftConfig(tx, request, inspector);
  const { agentType } = text;
  const { errors, derivation } = await checkText(text, inspector);
  const { notes, requirements } = derivation;
  const needs = needsOf({ agentType, requirements }, fleet.exportTap);
  const members = { fleet: fleet.name, agentType, retired: false };
  const coverage = await readCoverage(tx.db, members, needs);
  return { agentType, errors, notes, requirements, coverage };
}

async function draftConfig(
  tx: Tx,
  request: NewConfigVersion,
  inspector: Checker,
): Promise<{ fleet: Fleet; text: Text }> {
  const { name, body, fragment = false } = request;
  const key = { fleet: request.fleet, kind: 'config', name } as const;
  const fleet = await authorizeSave(tx, key);
  assertWithinLimit(body, inspector.limits.maxBytes);

  const known = await tx.db.findOneBy(Configs, key);
  const agentType = request.agentType ?? known?.agentType ?? DEFAULT_AGENT_TYPE;
  const files = [{ key: deliveryKey(agentType, body), body: textToSave(agentType, body) }];
  return { fleet, text: { kind: key.kind, agentType, files, fragment, partial: false } };
}

export async function authorizeSave(tx: Tx, key: ConfigKey): Promise<Fleet> {
  const fleet = await getFleet(tx.db, key.fleet);
  tx.authorize('operate', fleet, scopeOf(key));
  parseInput(nameSchema, key.name, `The ${key.kind}'s name`);
  return fleet;
}

function scopeOf({ fleet, kind, name }: ConfigKey): Scope {
  return { subject: `${kind}/${fleet}/${name}`, fleets: [fleet] };
}

/** Makes a checked text the current version of its config or bundle. */
export async function appendVersion(
  tx: Tx,
  { fleet, name, parent, message }: SaveRequest,
  text: Text & Derivation & Pick<VersionRow, 'entries'>,
): Promise<VersionRow> {
  const { kind, agentType, entries } = text;
  await lockFleet(tx.db, fleet);
  await assertNotInGit(tx, fleet);
  const key = { fleet, kind, name };
  const config = await tx.db.findOneBy(Configs, key);
  assertFollows(config, agentType, parent);

  const origin = { fleet, name, parent: config?.currentVersion ?? null, message: message ?? null };
  const version = newVersion(tx, origin, text);
  await insertAll(tx.db, Versions, [version]);
  await insertAll(tx.db, Configs, [{ ...key, agentType, currentVersion: version.id }], 'replace');
  tx.audit(`${kind}.save`, scopeOf(key), {
    before: { version: version.parent },
    after: {
      version: version.id,
      hash: version.hash,
      message: version.message,
      ...(kind === 'bundle' && { entries }),
    },
  });
  return version;
}

export function newVersion(
  tx: Tx,
  origin: Pick<VersionRow, 'fleet' | 'name' | 'parent' | 'message'>,
  text: Text & Derivation & Pick<VersionRow, 'entries'>,
): VersionRow {
  const hash = hashFiles(text.files);
  const [only, second] = text.files;
  return {
    ...text,
    ...origin,
    id: newId(tx.now),
    retired: false,
    hash,
    digest: only && !second ? sha256(only.body) : hash,
    author: tx.actor.name,
    createdAt: tx.now,
  };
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

function assertFollows(config: ConfigRow | null, agentType: string, parent?: string | null): void {
  if (config && config.agentType !== agentType) {
    throw conflict(
      'agent_type_mismatch',
      `The ${config.kind} "${config.name}" is for ${config.agentType}, not ${agentType}.`,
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
