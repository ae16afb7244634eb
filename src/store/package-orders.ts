import type { Db } from './database.js';
import { PackageOrders, type PackageOrderRow } from './entities/rollouts.js';
import { insertAll, query } from './sql.js';

// Each of these returns the installers whose gateways have to read their orders again.

export async function placeOrders(db: Db, orders: PackageOrderRow[]): Promise<string[]> {
  const replaced = await readInstallers(
    db,
    orders.map(({ agentId }) => agentId),
  );
  await insertAll(db, PackageOrders, orders, 'replace');
  return [...replaced, ...orders.map(({ installer }) => installer)];
}

/** Of the collectors named, or of all. */
export async function withdrawOrders(db: Db, fleet: string, only?: string[]): Promise<string[]> {
  if (only?.length === 0) return [];
  const withdrawn = await query<{ installer: string }>(
    db,
    `DELETE FROM package_orders
     WHERE fleet = $1 AND ($2::uuid[] IS NULL OR agent_id = ANY($2)) RETURNING installer`,
    [fleet, only ?? null],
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
