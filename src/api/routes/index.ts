import type { Route } from '../route.js';
import { agentRoutes } from './agents.js';
import { auditRoutes } from './audit.js';
import { configRoutes } from './configs.js';
import { enrollmentTokenRoutes } from './enrollment-tokens.js';
import { flagRoutes } from './flags.js';
import { fleetRoutes } from './fleets.js';
import { notificationRoutes } from './notifications.js';
import { proposalRoutes } from './proposals.js';
import { releaseRoutes } from './releases.js';
import { requirementRoutes } from './requirements.js';
import { rolloutRoutes } from './rollouts.js';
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
  ...releaseRoutes,
  ...notificationRoutes,
  ...enrollmentTokenRoutes,
  ...userRoutes,
  ...auditRoutes,
];
