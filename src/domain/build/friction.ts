import { assertPhrase, type Confirmation } from '../confirmation.js';
import type { Warning } from '../offer/reach.js';
import { counted } from '../text.js';
import type { Coverage } from './coverage.js';
import { listed, type Needs } from './gate.js';

// A default is never gated, so what stands between it and a build that cannot run it is here.

/** Only when builds were reported and each of them lacks something. Unknowns never escalate. */
export function confirmationFor(coverage: Coverage): Confirmation | null {
  const { total, missing, unknown, missingByComponent, builds } = coverage;
  const mightRun = builds.some(({ build, verdict }) => build !== null && verdict !== 'missing');
  const [commonest] = Object.keys(missingByComponent);
  if (mightRun || commonest === undefined) return null;
  const reporting = missing === 1 ? '1 reports a manifest' : `${missing} report manifests`;
  return {
    phrase: `deploy without ${commonest}`,
    measurement: `of ${counted(total, 'agent')} seen: ${reporting}, none can run this version; ${unknown} unknown`,
  };
}

export function assertConfirmed(coverage: Coverage, typed: string | undefined): void {
  const confirmation = confirmationFor(coverage);
  if (!confirmation) return;
  assertPhrase(confirmation, typed, {
    message: `Measured now, ${confirmation.measurement}. ${lacks(coverage)}`,
    remedy:
      'Change the config or the builds; after an upgrade, look for a rename in its release notes. ' +
      `To deploy it anyway, confirm with "${confirmation.phrase}".`,
  });
}

export function coverageWarnings(coverage: Coverage, needs: Needs): Warning[] {
  const { total, supported, missing, unknown, builds } = coverage;
  const isDerived = needs.state === 'derived';
  const counts = `${supported}/${total} supported, ${missing} missing a component, ${unknown} unknown.`;
  const warnings: Warning[] = [];
  const warn = (code: string, agents: number, message: string): void => {
    warnings.push({ code, agents, message });
  };

  if (missing > 0) {
    const code = confirmationFor(coverage) ? 'zero_coverage' : 'partial_coverage';
    const outcome =
      'They are sent it all the same, and return to their last good config on failure.';
    warn(code, missing, `${counts} ${lacks(coverage)} ${outcome}`);
  } else if (isDerived && needs.components.length > 0 && builds.every(({ build }) => !build)) {
    const why =
      total === 0
        ? 'The fleet has no member of this agent type to check it against.'
        : `${counts} No agent has reported its build. ${REPORT_BUILDS}`;
    warn('unknown_coverage', unknown, why);
  } else if (isDerived && unknown > 0) {
    warn('partial_coverage', unknown, `${counts} ${REPORT_BUILDS}`);
  }
  if (!isDerived) {
    const message = `${counts} The version's requirements are not known, so no build can be shown to run it.`;
    warn('unknown_requirements', unknown, needs.cause ? `${message} ${needs.cause}` : message);
  }
  return warnings;
}

export const REPORT_BUILDS =
  'A supervisor reports the build with capabilities.reports_available_components: true.';

function lacks({ missingByComponent, forTap }: Coverage): string {
  const each = Object.entries(missingByComponent).map(([name, agents]) => {
    const purpose = name === forTap ? " (for the fleet's export tap)" : '';
    return `${name}${purpose} on ${counted(agents, 'agent')}`;
  });
  return `Missing: ${listed(each)}.`;
}
