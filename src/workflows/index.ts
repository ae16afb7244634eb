export { rolloutWorkflow } from './rollout.js';
export { upkeepWorkflow } from './upkeep.js';
