// Each check is a pure function of a record, and returns the breaches that it finds, as sentences.
import { checkAcknowledged } from './acknowledged.js';
import { checkAudit } from './audit.js';
import { checkConvergence } from './convergence.js';
import { checkOutcomes } from './outcomes.js';
import { checkWaves } from './waves.js';

const CHECKS = {
  'nothing acknowledged is lost, or done twice': checkAcknowledged,
  'no agent got a version before its wave': checkWaves,
  'nothing healthy was rolled back, and all that was bad was': checkOutcomes,
  'all agents converge': checkConvergence,
  'the audit chain verifies': checkAudit,
};

export function checkAll(record) {
  return Object.entries(CHECKS).map(([promise, check]) => ({ promise, breaches: check(record) }));
}
