import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../domain/errors.js';
import type { Build } from './build.js';
import { changesBetween, configSetOf, reread, type Layout } from './config/layout.js';
import type { Host } from './host.js';
import { AgentProcess } from './process/agent-process.js';
import { comeUp, describeEnd, describeFault, RestartNeeded } from './process/come-up.js';
import { watchHealth } from './process/health-url.js';
import type { Condition, Standing } from './standing.js';

const FIRST_RESTART_MS = 1000;
const LONGEST_RESTART_MS = 60_000;
/** A crash after this long is a new trouble, and its backoff starts over. */
const STABLE_MS = 60_000;

interface Listener {
  /** Its condition has changed by itself, not through a call. */
  onChange(): void;
  /** It has been down for long enough: call `revive`. */
  onRestartDue(): void;
}

/** The agent across its processes. Callers take turns, and report the outcome of their own calls. */
export class Agent {
  standing: Standing = { condition: { kind: 'starting' } };
  private process: AgentProcess | undefined;
  private crashes = 0;
  private restartTimer: NodeJS.Timeout | undefined;
  private endWatch: (() => void) | undefined;

  constructor(
    private readonly host: Host,
    private readonly listener: Listener,
  ) {}

  runs(layout: Layout): boolean {
    return this.changesTo(layout) === 0;
  }

  /** Several files never switch under a running agent: one that polls them could read a mix. */
  canReload(build: Build, layout: Layout): boolean {
    if (!this.host.settings.adapter.reloadSignal) return false;
    return this.changesTo(layout) === 1 && this.standing.build?.stamp === build.stamp;
  }

  /** Starts it on files that are in place. If it does not come up, rejects and leaves it so. */
  async start(build: Build, layout: Layout): Promise<void> {
    const { settings, state, folder, signal } = this.host;
    await this.stop();
    signal.throwIfAborted();
    if (layout.files.length === 0) {
      this.standing = { condition: { kind: 'idle' }, build, layout };
      return;
    }
    // Another config does not inherit the waits that the last one has earned.
    if (this.standing.layout && changesBetween(this.standing.layout, layout) > 0) this.crashes = 0;
    const launch = { binary: build.path, args: await this.argsFor(layout), env: settings.env };
    const process = await AgentProcess.start({ ...launch, cwd: folder.path }, state);
    this.process = process;
    await comeUp(process, 'start', settings, signal);
    this.watch(process, { kind: 'running' }, { build, layout });
  }

  /** Has it read the files that are in place, by its adapter's signal if that is enough. */
  async reload(build: Build, layout: Layout): Promise<void> {
    const { settings, signal } = this.host;
    const { process } = this;
    const keepsArgs = isDeepStrictEqual(process?.launch.args, await this.argsFor(layout));
    if (!process?.isAlive || !keepsArgs) return this.start(build, layout);
    this.unwatch();
    process.forgetOutput();
    process.signal(settings.adapter.reloadSignal!);
    try {
      await comeUp(process, 'reload', settings, signal);
    } catch (error) {
      if (error instanceof RestartNeeded) return this.start(build, layout);
      throw error;
    }
    this.watch(process, { kind: 'running' }, { build, layout });
  }

  /** Watches it again after a reload that it refused. */
  carryOn(): void {
    if (this.process) this.watch(this.process, this.standing.condition);
  }

  /** Starts it on the last good config, and keeps trying if that fails. */
  async restart(): Promise<void> {
    const { folder, binaries, signal } = this.host;
    let attempt: Pick<Standing, 'build' | 'layout'> = {};
    await this.stop();
    try {
      await folder.restore();
      const layout = await folder.layoutOf(folder.goodFiles);
      const build = await binaries.choose();
      attempt = { build, layout };
      await this.start(build, layout);
    } catch (error) {
      if (signal.aborted) return;
      const { process } = this;
      // It runs, and fails its health check. There is nothing better to return to.
      if (process?.isAlive) this.watch(process, { kind: 'ill', error: messageOf(error) }, attempt);
      else this.markDown(messageOf(error), attempt);
    }
  }

  /** Restarts it, unless something else has since it went down. */
  async revive(): Promise<void> {
    if (this.standing.condition.kind === 'down') await this.restart();
  }

  async signal(name: NodeJS.Signals): Promise<void> {
    const { process, standing } = this;
    process?.signal(name);
    if (!process || !standing.layout || name !== 'SIGHUP') return;
    // It reads its files again, and the host may have edited its own.
    const layout = await reread(standing.layout);
    this.standing = { ...this.standing, layout };
  }

  async stop(): Promise<void> {
    const { process } = this;
    this.unwatch();
    clearTimeout(this.restartTimer);
    this.process = undefined;
    await process?.stop(this.host.settings.stopMs);
  }

  private changesTo(layout: Layout): number {
    const running = this.process?.isAlive ? this.standing.layout : undefined;
    return running ? changesBetween(running, layout) : Infinity;
  }

  private async argsFor(layout: Layout): Promise<string[]> {
    const { adapter, agentArgs } = this.host.settings;
    return [...(await adapter.runArgs(configSetOf(layout))), ...agentArgs];
  }

  private watch(process: AgentProcess, condition: Condition, more: Partial<Standing> = {}): void {
    const { healthUrl, connection } = this.host.settings;
    this.standing = { ...this.standing, ...more, condition, startedAt: process.startedAt };
    const endChecks =
      healthUrl === undefined
        ? undefined
        : watchHealth(healthUrl, connection.ca, (fault) => this.onHealth(fault));
    let isWatched = true;
    this.endWatch = () => {
      isWatched = false;
      endChecks?.();
    };
    void describeEnd(process).then((error) => {
      if (!isWatched) return;
      if (Date.now() - process.startedAt > STABLE_MS) this.crashes = 0;
      this.markDown(error);
      this.listener.onChange();
    });
  }

  private unwatch(): void {
    this.endWatch?.();
    this.endWatch = undefined;
  }

  private onHealth(fault: string | undefined): void {
    if ((fault === undefined) === (this.standing.condition.kind === 'running')) return;
    const condition: Condition =
      fault === undefined
        ? { kind: 'running' }
        : { kind: 'ill', error: `${describeFault(fault)}.` };
    this.standing = { ...this.standing, condition };
    this.listener.onChange();
  }

  private markDown(error: string, more: Partial<Standing> = {}): void {
    this.unwatch();
    const delayMs = Math.min(LONGEST_RESTART_MS, FIRST_RESTART_MS * 2 ** this.crashes++);
    this.standing = { ...this.standing, ...more, condition: { kind: 'down', error } };
    this.host.settings.log.failed(error);
    this.host.settings.log.step(`starting the agent again in ${delayMs / 1000}s`);
    this.restartTimer = setTimeout(() => this.listener.onRestartDue(), delayMs);
  }
}
