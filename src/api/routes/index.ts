import type { RawRoute } from '../raw-route.js';
import type { Route } from '../route.js';
import { agentRoutes } from './agents.js';
import { auditExportRoute, auditRoutes } from './audit.js';
import { clusterRoutes, syncRoute } from './clusters.js';
import { configRoutes } from './configs.js';
import { enrollmentTokenRoutes } from './enrollment-tokens.js';
import { eventRoutes } from './events.js';
import { flagRoutes } from './flags.js';
import { fleetRoutes } from './fleets.js';
import { gitRoutes, rawGitRoutes } from './gitops.js';
import { notificationRoutes } from './notifications.js';
import { oidcRoutes } from './oidc.js';
import { operatorBundleRoutes } from './operator-bundles.js';
import { proposalRoutes } from './proposals.js';
import { releaseRoutes } from './releases.js';
import { requirementRoutes } from './requirements.js';
import { rolloutRoutes } from './rollouts.js';
import { signInRoutes } from './sign-in.js';
import { userRoutes } from './users.js';
import { versionRoutes } from './versions.js';

export const routes: Route[] = [
  ...agentRoutes,
  ...fleetRoutes,
  ...configRoutes,
  ...versionRoutes,
  ...requirementRoutes,
  ...flagRoutes,
  ...rolloutRoutes,
  ...proposalRoutes,
  ...gitRoutes,
  ...releaseRoutes,
  ...operatorBundleRoutes,
  ...clusterRoutes,
  ...notificationRoutes,
  ...enrollmentTokenRoutes,
  ...userRoutes,
  ...auditRoutes,
];

export const rawRoutes: RawRoute[] = [
  auditExportRoute,
  ...eventRoutes,
  ...rawGitRoutes,
  syncRoute,
  ...signInRoutes,
  ...oidcRoutes,
];
