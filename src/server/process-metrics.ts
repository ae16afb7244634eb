import type { Pool } from 'pg';
import { Gauge, type Registry } from 'prom-client';
import type { Database } from '../store/database.js';
import { poolOf } from '../store/pool.js';
import type { Logger } from './logger.js';
import type { RoleName } from './role.js';
import type { Settings } from './settings.js';
import { exportState } from './state-metrics.js';
import { VERSION } from './version.js';

/** The metrics that a process has once, however many roles it runs. */
export class ProcessMetrics {
  private readonly pools = new Map<RoleName, Pool>();
  private exportsState = false;

  constructor(
    private readonly registry: Registry,
    private readonly settings: Settings,
    private readonly log: Logger,
  ) {
    new Gauge({
      name: 'tidegate_build_info',
      help: 'Always 1. Its label names the release.',
      labelNames: ['version'],
      registers: [registry],
    }).set({ version: VERSION }, 1);

    this.poolGauge('limit', 'Connections to Postgres that the role may hold.', limitOf);
    this.poolGauge('in_use', 'Connections to Postgres that are busy.', busyIn);
    this.poolGauge('waiting', 'Queries that wait for a connection.', (pool) => pool.waitingCount);
  }

  watch(role: RoleName, database: Database): void {
    this.pools.set(role, poolOf(database));
    // Both the api and the worker, so that either can tell what the other's absence leaves undone.
    if (role === 'gateway' || this.exportsState) return;
    this.exportsState = true;
    exportState(this.registry, database, this.settings, this.log);
  }

  private poolGauge(name: string, help: string, read: (pool: Pool) => number): void {
    const gauge: Gauge = new Gauge({
      name: `tidegate_pool_${name}`,
      help,
      labelNames: ['role'],
      registers: [this.registry],
      collect: () => this.pools.forEach((pool, role) => gauge.set({ role }, read(pool))),
    });
  }
}

function limitOf(pool: Pool): number {
  return pool.options.max;
}

function busyIn(pool: Pool): number {
  return pool.totalCount - pool.idleCount;
}
