import { messageOf } from '../domain/errors.js';
import { readBundle, type Bundle } from '../domain/operator/bundle/bundle.js';
import type { BundleFile } from '../domain/operator/bundle/files.js';
import type { Order, Orders, Report } from '../domain/operator/plan/exchange.js';
import { describeStep, subjectOf } from '../domain/operator/step.js';
import { Installer, type Surroundings } from './installer.js';
import { KubernetesError } from './kubernetes.js';
import type { Waiting } from './readiness.js';

const UPKEEP_MS = 600_000;
const UPKEEP_RETRY_MS = 30_000;

type StepReport = Report['steps'][number];

export type Teller = Record<'step' | 'done' | 'failed' | 'warn' | 'detail', (line: string) => void>;

/** `moved` has a result to report at once. `waiting` is on the cluster, `busy` on Tidegate. */
export type Pace = 'moved' | 'waiting' | 'busy' | 'idle';

/** Carries out what Tidegate orders, and reports back. It keeps nothing that a restart would lose. */
export class Sync {
  /** Whether a step, or the upkeep of an install, has failed. */
  hasFailed = false;

  private readonly installer: Installer;
  private revision: number | null = null;
  private bundles = new Map<string, { files: BundleFile[]; parsed?: Bundle }>();
  private task: { report: StepReport; work?: Waiting<string | undefined> } | undefined;
  private problems: string[] | undefined;
  private upkeepDue = 0;

  constructor(
    private readonly surroundings: Surroundings,
    private readonly exchange: (report: Report) => Promise<Orders>,
    private readonly tell: Teller,
  ) {
    this.installer = new Installer(surroundings);
  }

  /** One report, and as much work as can be done without waiting. */
  async turn(): Promise<Pace> {
    const { observer } = this.surroundings;
    const orders = await this.exchange({
      revision: this.revision,
      steps: this.task ? [this.task.report] : [],
      identity: await observer.identity(),
      crds: await observer.crds(),
      problems: this.problems,
    });
    this.take(orders);
    const [order] = orders.steps;
    // One that is no longer ordered has timed out or was cancelled, and goes no further.
    if (this.task?.report.id !== order?.id) this.task = undefined;
    if (order) return this.advance(order);
    if (orders.isBusy) return 'busy';
    return Date.now() < this.upkeepDue ? 'idle' : this.keepUp(orders);
  }

  private take({ revision, steps, installs, bundles }: Orders): void {
    const needed = new Set([...steps, ...installs].map(({ bundle }) => bundle));
    const sent = bundles.map(({ id, files }) => [id, { files }] as const);
    this.bundles = new Map([...sent, ...this.bundles].filter(([id]) => needed.has(id)));
    this.revision = revision;
  }

  private bundle(id: string): Bundle {
    const entry = this.bundles.get(id);
    if (!entry) throw new Error(`Tidegate did not send bundle ${id}.`);
    return (entry.parsed ??= readBundle(entry.files));
  }

  private async advance(order: Order): Promise<Pace> {
    const title = `${order.isUndo ? 'to compensate, ' : ''}${describeStep(order)}`;
    if (!this.task) this.tell.step(title);
    const task = (this.task ??= { report: { id: order.id, outcome: 'applying' } });
    try {
      task.work ??= this.installer.carryOut(order, this.bundle(order.bundle));
      const { done, value: note } = await task.work.next();
      if (done) this.tell.done(title);
      if (note && note !== task.report.note) this.tell.detail(note);
      task.report = { id: order.id, outcome: done ? 'completed' : 'applying', note };
      return done ? 'moved' : 'waiting';
    } catch (error) {
      const cause = messageOf(error);
      task.work = undefined;
      if (error instanceof KubernetesError && error.isPassing) {
        if (cause !== task.report.note) this.tell.warn(`${cause} Trying again.`);
        task.report.note = cause;
        return 'waiting';
      }
      this.tell.failed(`${title}: ${cause}`);
      this.hasFailed = true;
      task.report = { id: order.id, outcome: 'failed', error: cause };
      return 'moved';
    }
  }

  private async keepUp({ installs }: Orders): Promise<Pace> {
    const problems = [];
    for (const install of installs) {
      try {
        await this.installer.keepUp(install, this.bundle(install.bundle));
      } catch (error) {
        problems.push(`Cannot keep up ${subjectOf(install)}. ${messageOf(error)}`);
      }
    }
    problems
      .filter((each) => !this.problems?.includes(each))
      .forEach((each) => this.tell.warn(each));
    this.hasFailed ||= problems.length > 0;
    this.problems = problems;
    this.upkeepDue = Date.now() + (problems.length > 0 ? UPKEEP_RETRY_MS : UPKEEP_MS);
    return 'moved';
  }
}
