import { CHAIN_START, linkFault } from '../../src/domain/audit/chain.js';

/** Tidegate says that the chain is whole, its hashes agree, and it extends that of earlier rounds. */
export function checkAudit({ auditHeads, stored: { audit, verification } }) {
  const breaches = verification.ok ? [] : [`Tidegate says: ${verification.fault}`];
  let head = CHAIN_START;
  for (const event of audit) {
    const fault = linkFault(head, { ...event, time: new Date(event.time) });
    if (fault) breaches.push(fault);
    head = event;
  }
  for (const { seq, hash } of auditHeads) {
    if (audit.some((event) => event.seq === seq && event.hash === hash)) continue;
    breaches.push(`Event ${seq}, with which an earlier round ended, is gone.`);
  }
  return breaches;
}
