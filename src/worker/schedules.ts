import { ScheduleAlreadyRunning, ScheduleNotFoundError } from '@temporalio/client';
import { ScheduleOverlapPolicy, type Client, type ScheduleOptions } from '@temporalio/client';
import { toMillis } from '../domain/duration.js';
import { SYNC_WORKFLOW } from '../domain/gitops/model.js';
import { isSyncing } from '../domain/gitops/settings.js';
import { POLL_WORKFLOW } from '../domain/release/model.js';
import { isTracking } from '../domain/release/settings.js';
import type { Settings } from '../server/settings.js';

/** Keeps upkeep, retention, the Git sync and the release poll in Temporal, as the settings say. */
export class Schedules {
  /** Those that this worker has brought in line with its settings. */
  private readonly current = new Set<string>();

  constructor(
    private readonly temporal: Client,
    private readonly settings: Settings,
  ) {}

  async ensure(): Promise<void> {
    const { upkeepInterval, retention, gitops, releases } = this.settings;
    await this.keep(this.schedule('upkeep', 'upkeepWorkflow', upkeepInterval, '5 minutes'));
    await this.keep(this.schedule('retention', 'retentionWorkflow', retention.interval, '3 hours'));

    const sync = this.schedule('gitops', SYNC_WORKFLOW, gitops.interval, '3 hours');
    await this.keepIf(isSyncing(gitops), sync);
    const poll = this.schedule('releases', POLL_WORKFLOW, releases.pollInterval, '3 hours');
    await this.keepIf(isTracking(releases), poll);
  }

  private async keepIf(isWanted: boolean, schedule: ScheduleOptions): Promise<void> {
    if (!isWanted) return this.remove(schedule.scheduleId);
    // The settings may name another source now, and that should not wait for the interval.
    if ((await this.keep(schedule)) !== 'updated') return;
    await this.temporal.schedule
      .getHandle(schedule.scheduleId)
      .trigger(ScheduleOverlapPolicy.ALLOW_ALL);
  }

  private schedule(
    name: string,
    workflowType: string,
    interval: string,
    workflowExecutionTimeout: '5 minutes' | '3 hours',
  ): ScheduleOptions {
    const { taskQueue } = this.settings.temporal;
    const scheduleId = `${name}/${taskQueue}`;
    // Temporal's Schedules count in whole seconds.
    const seconds = Math.ceil(toMillis(interval) / 1000);
    return {
      scheduleId,
      spec: { intervals: [{ every: seconds * 1000 }] },
      action: {
        type: 'startWorkflow',
        workflowType,
        workflowId: scheduleId,
        taskQueue,
        workflowExecutionTimeout,
      },
      policies: { catchupWindow: '10 seconds' },
      state: { triggerImmediately: true },
    };
  }

  private async keep(schedule: ScheduleOptions): Promise<'created' | 'updated' | 'kept'> {
    const { scheduleId, spec } = schedule;
    try {
      await this.temporal.schedule.create(schedule);
      this.current.add(scheduleId);
      return 'created';
    } catch (error) {
      if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    }
    if (this.current.has(scheduleId)) return 'kept';
    await this.temporal.schedule.getHandle(scheduleId).update((stored) => ({ ...stored, spec }));
    this.current.add(scheduleId);
    return 'updated';
  }

  private async remove(scheduleId: string): Promise<void> {
    if (this.current.has(scheduleId)) return;
    try {
      await this.temporal.schedule.getHandle(scheduleId).delete();
    } catch (error) {
      if (!(error instanceof ScheduleNotFoundError)) throw error;
    }
    this.current.add(scheduleId);
  }
}
