import type { AgentKind } from '../agent/types.js';
import { groupBy } from '../collections.js';
import type { Claim } from '../offer/choose.js';
import type { Warning } from '../offer/reach.js';
import { isNewer, reportedRelease } from '../release/version.js';
import type { Screen, Skip } from '../rollout/screening.js';
import { counted } from '../text.js';
import { platformOf } from './assets.js';
import type { CollectorSettings } from './settings.js';

/** What an upgrade has to know of a member. */
export interface Host {
  id: string;
  kind: AgentKind;
  claim: Claim | null;
  reportedVersion: string | null;
  serviceName: string | null;
  os: string | null;
  arch: string | null;
  /** The agent that takes packages for it: itself, or its updater. */
  installer: string | null;
}

const REASONS = {
  no_version: 'It reports no collector version, so an upgrade could not be verified.',
  on_version: 'It already runs this version.',
  newer: 'It runs a newer version, and collector.allowDowngrade is off.',
  no_installer:
    'It takes no packages. Run it under "tidegate supervise", or beside "tidegate updater" with its token.',
  no_platform: 'It reports no os.type and host.arch for which there are packages.',
};

export type UpgradeObstacle = keyof typeof REASONS;

/** Decides whom a rollout of one collector version may admit. */
export class UpgradeScreening implements Screen {
  private readonly byId: Map<string, Host>;

  constructor(
    readonly hosts: Host[],
    private readonly version: string,
    private readonly settings: CollectorSettings,
  ) {
    this.byId = new Map(hosts.map((host) => [host.id, host]));
  }

  skipOf({ id }: { id: string }): Skip | undefined {
    const host = this.byId.get(id);
    if (host?.kind !== 'collector') return { code: 'ineligible', reason: 'It is no collector.' };
    const obstacle = this.obstacleOf(host);
    if (obstacle) return { code: obstacle, reason: REASONS[obstacle] };
    if (!host.claim) return undefined;
    return { code: 'claimed', reason: `Proposal ${host.claim.proposal} has claimed it.` };
  }

  /** Promotion only sets the fleet's target, and so reaches nobody whom the waves did not. */
  isReachedInTheEnd(agent: { id: string }): boolean {
    return !this.skipOf(agent);
  }

  /** Whether there is no collector left that runs another version. */
  get isMoot(): boolean {
    const collectors = this.hosts.filter(({ kind }) => kind === 'collector');
    return collectors.length > 0 && collectors.every((host) => releaseOf(host) === this.version);
  }

  warnings(): Warning[] {
    const skipped = groupBy(this.hosts, (host) => this.skipOf(host)?.code);
    const obstacles = Object.entries(REASONS).flatMap(([code, reason]) => {
      const agents = skipped.get(code as UpgradeObstacle)?.length ?? 0;
      const message = `${counted(agents, 'agent')} left out. ${reason}`;
      return agents > 0 ? { code, agents, message } : [];
    });
    return [...obstacles, ...this.changeOfDistribution(skipped.get(undefined) ?? [])];
  }

  private changeOfDistribution(admissible: Host[]): Warning[] {
    const { distribution, executor, packageUrl } = this.settings;
    if (executor !== 'updater' || packageUrl !== null) return [];
    const agents = admissible.filter(({ serviceName }) => serviceName !== distribution).length;
    const message =
      `${counted(agents, 'agent')}: they report another distribution, and will get ` +
      `${distribution}. To keep theirs, set collector.distribution or collector.packageUrl.`;
    return agents > 0 ? [{ code: 'other_distribution', agents, message }] : [];
  }

  private obstacleOf(host: Host): UpgradeObstacle | undefined {
    const release = releaseOf(host);
    if (release === undefined) return 'no_version';
    if (release === this.version) return 'on_version';
    if (isNewer(release, this.version) && !this.settings.allowDowngrade) return 'newer';
    if (this.settings.executor !== 'updater') return undefined;
    if (host.installer === null) return 'no_installer';
    return platformOf(host.os, host.arch) ? undefined : 'no_platform';
  }
}

export function releaseOf(host: Pick<Host, 'reportedVersion'>): string | undefined {
  return reportedRelease(host.reportedVersion);
}
