// All that Tidegate knows of particular operators. It is read from their source code.
import semver from 'semver';
import type { Traits } from '../bundle/traits.js';

export interface Knowledge extends Partial<Pick<Traits, 'watch' | 'grants'>> {
  /** Put before its own arguments, these make the image serve webhooks and start no controllers. */
  conversionArgs?: string[];
  conversionNeedsApiServer?: boolean;
  /** It runs without those of its cluster-wide permissions that a controller loses. */
  runsNarrowed?: boolean;
}

const KNOWN: (Knowledge & { package: string; versions: string })[] = [
  { package: 'opentelemetry-operator', versions: '*', runsNarrowed: true },
  {
    package: 'opentelemetry-operator',
    versions: '<0.94.0',
    // These ignore the variable unless it holds a comma.
    watch: { variable: 'WATCH_NAMESPACE', value: '{namespace},{namespace}' },
  },
  {
    package: 'opentelemetry-operator',
    versions: '>=0.158.0',
    conversionArgs: ['webhook-server'],
    // It serves /convert only if discovery finds the CRD, and turns ready either way.
    conversionNeedsApiServer: true,
    // It looks up the API server's address there, and exits if it may not.
    grants: [
      {
        namespace: 'default',
        rules: [
          { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices'], verbs: ['list'] },
        ],
      },
    ],
  },
];

export function knowledgeOf(name: string, version: string): Knowledge {
  // A vendor's build such as 0.158.0-2 is of that release, and not one before it.
  const release = semver.coerce(version)?.version ?? version;
  const entries = KNOWN.filter(
    (each) => each.package === name && semver.satisfies(release, each.versions),
  );
  return entries.reduce<Knowledge>((all, entry) => ({ ...all, ...entry }), {});
}
