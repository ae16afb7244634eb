import type { VersionView } from '../api/views/version.js';
import type { Coverage } from '../domain/build/coverage.js';
import { counted } from '../domain/text.js';
import { print, printHeading, printTable } from './output.js';
import { oneLine } from './printable.js';
import { say } from './say.js';

export const OLDER_RULES =
  'recorded under older rules, and may show too little until Tidegate has derived them again';

export function coverageText({ total, supported, missing, unknown }: Coverage): string {
  return `${supported}/${total} supported, ${missing} missing a component, ${unknown} unknown`;
}

export function printCoverage({ fleet, requirements }: VersionView, coverage: Coverage): void {
  const { state, cause = '', requiredBy = {}, olderRules } = requirements;
  if (state === 'underivable') print(`Requirements could not be derived. ${oneLine(cause)}\n`);
  if (state === 'not_derived') print('Requirements not derived. A worker is about to do that.\n');
  if (coverage.components.length > 0) {
    printTable(coverage.components, {
      COMPONENT: (name) => name,
      'REQUIRED BY': (name) =>
        requirements.components.includes(name) ? requiredBy[name]?.join(', ') : 'export tap',
      'MISSING ON': (name) => coverage.missingByComponent[name],
    });
  } else if (state === 'derived') {
    print('It requires nothing of a build.');
  }
  if (olderRules) say.warn(`these requirements were ${OLDER_RULES}`);

  printHeading(`${counted(coverage.total, 'agent')} in ${fleet}: ${coverageText(coverage)}`);
  const doubtful = coverage.builds.filter(({ verdict }) => verdict !== 'supported');
  if (doubtful.length === 0) return;
  print();
  printTable(doubtful, {
    BUILD: ({ build }) => build?.slice(0, 12) ?? 'not reported',
    VERSIONS: ({ collectorVersions }) => collectorVersions.join(', '),
    AGENTS: ({ agents }) => agents,
    LACKS: ({ verdict, missing }) => (verdict === 'missing' ? missing.join(', ') : 'unknown'),
    'SUCH AS': ({ sample }) =>
      sample
        .slice(0, 3)
        .map(({ name }) => name)
        .join(', '),
  });
}
