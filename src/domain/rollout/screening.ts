import { can } from '../agent/capabilities.js';
import { REPORT_BUILDS } from '../build/friction.js';
import { gate, listed, type Withholding } from '../build/gate.js';
import { distinct, groupBy } from '../collections.js';
import { chooseOutsideRollouts, type Assignment, type PinRelease } from '../offer/choose.js';
import { ineligibility } from '../offer/eligibility.js';
import { fitFor, type FleetPlan, type Known } from '../offer/plan.js';
import type { Warning } from '../offer/reach.js';
import { contentFor, resolve, type AgentFacts } from '../offer/resolve.js';
import { counted } from '../text.js';
import type { UpgradeObstacle } from '../upgrade/screening.js';

export interface Skip {
  code:
    Withholding['code'] | 'ineligible' | 'claimed' | 'flagged' | 'unverifiable' | UpgradeObstacle;
  reason: string;
}

type Screened = AgentFacts & { id: string };

/** What waves ask, whichever sort of rollout they belong to. */
export interface Screen {
  skipOf(agent: Screened): Skip | undefined;
  isReachedInTheEnd(agent: Screened): boolean;
  /** There is nobody left whom it would change, so it may end without evidence. */
  readonly isMoot?: boolean;
}

export type GatePin = Pick<Assignment, 'pin' | 'pinVersion'> & { pinUntil: PinRelease };

/** Decides whom a rollout of one version may admit, and what its promotion leaves for the others. */
export class Screening implements Screen {
  constructor(
    readonly plan: FleetPlan,
    readonly known: Known,
    private readonly rollout: { version: string; allowUnknown: boolean },
  ) {}

  /** Why the rollout cannot admit this agent, if it cannot. */
  skipOf(agent: AgentFacts): Skip | undefined {
    const { plan, known } = this;
    const barred = ineligibility(agent, plan.bridge);
    if (barred) return { code: 'ineligible', reason: barred.reason };
    if (!contentFor(agent, plan, this.rollout.version, known)) {
      return { code: 'ineligible', reason: 'This bundle cannot be sent to a Bridge.' };
    }
    if (agent.claim) {
      return { code: 'claimed', reason: `Proposal ${agent.claim.proposal} has claimed it.` };
    }
    const choice = chooseOutsideRollouts(agent, plan, known);
    if (choice.source === 'flag') return { code: 'flagged', reason: choice.reason };
    const withheld = this.withholdingOf(agent);
    if (withheld) return { ...withheld, reason: `The gate withholds it. ${withheld.reason}` };
    if (can(agent, 'ReportsRemoteConfig')) return undefined;
    return { code: 'unverifiable', reason: 'It does not report its config status.' };
  }

  /** Whether promotion would give it the version, even though no wave has admitted it. */
  isReachedByPromotion(agent: AgentFacts): boolean {
    const skip = this.skipOf(agent);
    return !skip || skip.code === 'unverifiable';
  }

  /** The same, or once the gate or a flag lets go of it, when nobody is asked any more. */
  isReachedInTheEnd(agent: AgentFacts): boolean {
    return this.skipOf(agent)?.code !== 'ineligible';
  }

  /** The pin that keeps the new default, which is never gated, from a build that does not fit. */
  pinFor(agent: AgentFacts): GatePin | undefined {
    const { plan, known } = this;
    if (ineligibility(agent, plan.bridge) || !this.withholdingOf(agent)) return undefined;
    // A pin would take it off its flag.
    const unpinned = chooseOutsideRollouts({ ...agent, pin: null }, plan, known);
    if (unpinned.source === 'flag') return undefined;

    const pinUntil = this.rollout.allowUnknown ? 'not_missing' : 'supported';
    const now = resolve(agent, plan, known);
    if (now.kind !== 'offer') return { pin: 'keep', pinVersion: null, pinUntil };
    const { version } = now.content;
    return { pin: version === null ? 'local' : 'version', pinVersion: version, pinUntil };
  }

  /** One for each of the gate's reasons to withhold the version. */
  warningsFor(agents: AgentFacts[]): Warning[] {
    const bySkip = groupBy(agents, (agent) => this.skipOf(agent)?.code);
    const lacking = (bySkip.get('missing_component') ?? []).flatMap((agent) => {
      const fit = fitFor(agent, this.plan, this.rollout.version, this.known);
      return fit.verdict === 'missing' ? fit.missing : [];
    });
    const causes: [Withholding['code'], string][] = [
      ['missing_component', `their builds lack ${listed(distinct(lacking).sort())}.`],
      ['unknown_build', `their builds are unknown. ${REPORT_BUILDS} Or set allowUnknown.`],
      ['unknown_requirements', "the version's requirements are unknown. Set allowUnknown."],
    ];
    return causes.flatMap(([code, cause]) => {
      const count = bySkip.get(code)?.length ?? 0;
      const message = `${counted(count, 'agent')}: withheld by the gate, since ${cause}`;
      return count > 0 ? { code, agents: count, message } : [];
    });
  }

  private withholdingOf(agent: AgentFacts): Withholding | undefined {
    const { version, allowUnknown } = this.rollout;
    return gate(fitFor(agent, this.plan, version, this.known), allowUnknown);
  }
}
