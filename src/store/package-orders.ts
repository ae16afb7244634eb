import type { Db } from './database.js';
import { PackageOrders, type PackageOrderRow } from './entities/rollouts.js';
import { insertAll } from './batches.js';
import { query } from './sql.js';

/**
 * The orders `o` that hold now. That of a rollout which has ended is a rollback's, and only takes
 * a collector `c` off the version that was rolled back.
 */
export const VALID_ORDERS = `package_orders o
    JOIN agents c ON c.id = o.agent_id
    JOIN rollouts ro ON ro.id = o.rollout_id
    JOIN rollout_targets ot ON ot.rollout_id = o.rollout_id AND ot.agent_id = o.agent_id
  WHERE c.fleet = o.fleet AND c.kind = 'collector' AND ot.left_with IS NULL
    AND (ro.ended_at IS NULL OR substring(c.service_version FROM '[0-9.]+') = ro.version)`;

export interface OpenOrder {
  version: string;
  rollout: string;
}

/** By collector. */
export async function readOpenOrders(db: Db, ids: string[]): Promise<Map<string, OpenOrder>> {
  const orders = await query<OpenOrder & { id: string }>(
    db,
    `SELECT c.id, o.version, o.rollout_id AS rollout FROM ${VALID_ORDERS}
       AND c.id = ANY($1::uuid[]) AND substring(c.service_version FROM '[0-9.]+') <> o.version`,
    [ids],
  );
  return new Map(orders.map(({ id, ...order }) => [id, order]));
}

// Each of the rest returns the installers whose gateways have to read their orders again.

export async function placeOrders(db: Db, orders: PackageOrderRow[]): Promise<string[]> {
  const replaced = await readInstallers(
    db,
    orders.map(({ agentId }) => agentId),
  );
  await insertAll(db, PackageOrders, orders, 'replace');
  return [...replaced, ...orders.map(({ installer }) => installer)];
}

/** Of the collectors named, or of all. */
export async function withdrawOrders(
  db: Db,
  rolloutId: string,
  only?: string[],
): Promise<string[]> {
  if (only?.length === 0) return [];
  const condition = 'r.id = $1 AND ($2::uuid[] IS NULL OR o.agent_id = ANY($2))';
  return withdraw(db, condition, [rolloutId, only ?? null]);
}

/** What ended rollbacks have left standing: all of it, or only the way back from one version. */
export function withdrawWaysBack(db: Db, fleet: string, from?: string): Promise<string[]> {
  const condition = 'r.fleet = $1 AND r.ended_at IS NOT NULL AND coalesce(r.version = $2, true)';
  return withdraw(db, condition, [fleet, from ?? null]);
}

async function withdraw(db: Db, condition: string, parameters: unknown[]): Promise<string[]> {
  const withdrawn = await query<{ installer: string }>(
    db,
    `DELETE FROM package_orders o USING rollouts r
     WHERE r.id = o.rollout_id AND ${condition} RETURNING o.installer`,
    parameters,
  );
  return withdrawn.map(({ installer }) => installer);
}

export async function readInstallers(db: Db, agentIds: string[]): Promise<string[]> {
  const orders = await query<{ installer: string }>(
    db,
    'SELECT installer FROM package_orders WHERE agent_id = ANY($1::uuid[])',
    [agentIds],
  );
  return orders.map(({ installer }) => installer);
}
