export { deliveryWorkflow, gitSyncWorkflow, releasePollWorkflow } from './outbound.js';
export { proposalWorkflow } from './proposal.js';
export { rederiveWorkflow } from './rederive.js';
export { retentionWorkflow } from './retention.js';
export { rolloutWorkflow } from './rollout.js';
export { upkeepWorkflow } from './upkeep.js';
