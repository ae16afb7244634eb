import type { Route } from '../route.js';
import { agentRoutes } from './agents.js';
import { auditRoutes } from './audit.js';
import { configRoutes } from './configs.js';
import { enrollmentTokenRoutes } from './enrollment-tokens.js';
import { fleetRoutes } from './fleets.js';
import { rolloutRoutes } from './rollouts.js';
import { userRoutes } from './users.js';

export const routes: Route[] = [
  ...agentRoutes,
  ...fleetRoutes,
  ...configRoutes,
  ...rolloutRoutes,
  ...enrollmentTokenRoutes,
  ...userRoutes,
  ...auditRoutes,
];
