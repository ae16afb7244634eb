import { isGrpcServiceError } from '@temporalio/client';
import type { Client, Connection } from '@temporalio/client';
import { messageOf } from '../domain/errors.js';
import { SEARCH_ATTRIBUTES } from '../domain/rollout/standing.js';
import type { Logger } from '../server/logger.js';
import { Pump } from '../server/pump.js';
import type { Settings } from '../server/settings.js';
import { pingTemporal, withDeadline } from '../server/temporal.js';
import { Schedules } from './schedules.js';

const KEYWORD = 2;
const GRPC = { PermissionDenied: 7, Unimplemented: 12 };
/** A Temporal that has lost its data gets the Schedules back within this time. */
const CHECK_EVERY_MS = 30_000;

/** What Tidegate needs in its Temporal namespace: search attributes, and its Schedules. */
export class Namespace {
  readonly pump: Pump;
  readonly taskQueue: string;
  private mayAddAttributes = true;

  constructor(
    private readonly temporal: Client,
    private readonly settings: Settings,
    private readonly log: Logger,
  ) {
    this.taskQueue = settings.temporal.taskQueue;
    const schedules = new Schedules(temporal, settings);
    this.pump = new Pump('keep the Schedules in Temporal', log, async () => {
      await withDeadline(temporal, () => schedules.ensure());
      this.pump.runIn(CHECK_EVERY_MS);
    });
  }

  /**
   * Adds our search attributes if they are missing. Where that is not allowed, we do without.
   * Rejects while Temporal is down, which says nothing about what it allows.
   */
  async isSearchable(): Promise<boolean> {
    if (!this.mayAddAttributes) return false;
    await pingTemporal(this.temporal.connection, this.settings);
    const ensure = (): Promise<void> => withDeadline(this.temporal, () => this.ensureAttributes());
    try {
      // Of two that add them at the same moment one is refused, and then finds them there.
      await ensure().catch(ensure);
      return true;
    } catch (error) {
      const code = isGrpcServiceError(error) ? Number(error.code) : undefined;
      this.mayAddAttributes = code !== GRPC.PermissionDenied && code !== GRPC.Unimplemented;
      this.log.debug(`Cannot add search attributes: ${messageOf(error)}`);
      return false;
    }
  }

  private async ensureAttributes(): Promise<void> {
    const { namespace } = this.settings.temporal;
    const { operatorService } = this.temporal.connection as Connection;
    const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
    const missing = Object.values(SEARCH_ATTRIBUTES).filter((name) => !(name in customAttributes));
    if (missing.length === 0) return;
    const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
    await operatorService.addSearchAttributes({ namespace, searchAttributes });
  }
}
