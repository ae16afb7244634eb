import { messageOf } from '../../domain/errors.js';
import type {
  Package,
  PackageOffer,
  PackageStatus,
  PackageStatuses,
} from '../../opamp/messages.js';

export { sameVersion } from './versions.js';

const NO_HASH = Buffer.alloc(0);

export interface InstallContext {
  /** Aborts on a newer offer and on `stop`. Ignore it once the switch has begun. */
  signal: AbortSignal;
  /** Names this attempt: a retry has another. */
  offerHash: Buffer;
  progress: (status: 'downloading' | 'installing') => void;
}

interface InstallsOptions {
  /** Resolves once the offered version runs. Rejects, with why, once the old one runs again. */
  install: (pkg: Package, context: InstallContext) => Promise<void>;
  report: (statuses: PackageStatuses) => void;
  /** Of the binary in place. */
  version: () => string | undefined;
}

interface Job {
  offer: PackageOffer;
  /** The one package of the offer that can be installed. */
  wanted: Package | undefined;
  status: PackageStatus['status'];
  error: string;
  controller: AbortController;
}

/** Turns a server's offers into installs, one at a time, and reports on the latest offer. */
export class Installs {
  private latest: Job | undefined;
  private queue = Promise.resolve();
  private stopped = false;

  constructor(private readonly options: InstallsOptions) {}

  offer(offer: PackageOffer): void {
    if (this.stopped) return;
    const { latest } = this;
    if (latest && identityOf(latest.offer) === identityOf(offer)) {
      // The server asks until it has a final status, so the one that was sent has been lost.
      if (latest.status === 'installed' || latest.status === 'failed') this.report(latest);
      return;
    }

    latest?.controller.abort();
    const wanted = loneTopLevel(offer);
    const status = wanted ? 'pending' : 'failed';
    const job: Job = { offer, wanted, status, error: '', controller: new AbortController() };
    this.latest = job;
    this.report(job);
    if (wanted) this.queue = this.queue.then(() => this.run(job, wanted));
  }

  /** Aborts a download, waits for a switch that has begun, and takes no more offers. */
  async stop(): Promise<void> {
    this.stopped = true;
    this.latest?.controller.abort();
    await this.queue;
  }

  private async run(job: Job, wanted: Package): Promise<void> {
    const { signal } = job.controller;
    if (signal.aborted) return;
    try {
      await this.options.install(wanted, {
        signal,
        offerHash: job.offer.hash,
        progress: (step) => this.update(job, step),
      });
      this.update(job, 'installed');
    } catch (error) {
      // An install that was called off has not failed: after a restart, it is offered again.
      if (!signal.aborted || !isAbort(error)) this.update(job, 'failed', messageOf(error));
    }
  }

  private update(job: Job, status: Job['status'], error = ''): void {
    Object.assign(job, { status, error });
    if (job === this.latest) this.report(job);
  }

  private report(job: Job): void {
    const packages = job.offer.packages.map((pkg) => this.statusOf(pkg, job));
    this.options.report({ hash: job.offer.hash, packages, error: '' });
  }

  private statusOf(pkg: Package, { wanted, status, error }: Job): PackageStatus {
    const offered = { name: pkg.name, offeredVersion: pkg.version, offeredHash: pkg.hash };
    if (pkg !== wanted) {
      return {
        ...offered,
        status: 'failed',
        error: refusal(pkg),
        hasVersion: '',
        hasHash: NO_HASH,
      };
    }
    if (status === 'installed') {
      return { ...offered, status, error, hasVersion: pkg.version, hasHash: pkg.hash };
    }
    const hasVersion = this.options.version() ?? '';
    return { ...offered, status, error, hasVersion, hasHash: NO_HASH };
  }
}

/** An empty offer has none, and so changes nothing, where OpAMP would have the agent deleted. */
function loneTopLevel({ packages }: PackageOffer): Package | undefined {
  const topLevel = packages.filter(({ type }) => type === 'top_level');
  return topLevel.length === 1 ? topLevel[0] : undefined;
}

function refusal({ type }: Package): string {
  const cause =
    type === 'addon'
      ? 'This host installs no add-ons.'
      : 'The offer has several top-level packages.';
  return `${cause} Offer one top-level package, which holds the agent's binary.`;
}

/** More than the offer's hash, which a careless server leaves empty. */
function identityOf({ hash, packages }: PackageOffer): string {
  const parts = packages.map((pkg) => [pkg.name, pkg.version, pkg.hash.toString('hex')].join());
  return [hash.toString('hex'), ...parts.sort()].join();
}

function isAbort(error: unknown): boolean {
  return error instanceof Error && error.name === 'AbortError';
}
