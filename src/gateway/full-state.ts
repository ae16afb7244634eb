import { can, type CapabilityName } from '../domain/agent/capabilities.js';
import { follows, isOpening } from '../domain/agent/sequence.js';
import type { AgentMessage } from '../opamp/messages.js';
import type { Session } from './session.js';

/** An agent answers the flag at once, so setting it on every reply would loop for ever. */
export const MAX_DESCRIPTION_REQUESTS = 3;

export interface Continuity {
  /** We may have missed something, and should set ReportFullState. */
  needsFullState: boolean;
  /** The message is all that the agent has, so a part that it leaves out does not exist. */
  isComplete: boolean;
}

/** Call this before the message is recorded. */
export function continuityOf(session: Session, message: AgentMessage): Continuity {
  const { sequence } = session.status;
  const describes = message.description !== undefined;
  const isFirstEver = sequence === null && describes && isOpening(message.sequenceNum);
  const hasGap = !follows(sequence, message.sequenceNum) && !isFirstEver;
  // Between gateways a gap is common. There, and in answer to the flag, a full report closes it.
  const closesGap = (session.isNew || session.askedForFullState) && looksFull(session, message);
  const missedSomething = hasGap && !closesGap;
  const lacksDocument = session.isNew && session.lacksDocument && !message.effectiveConfig;
  const lacksDescription = !describes && !session.profile.described;
  const asksAgain = lacksDescription && session.descriptionRequests++ < MAX_DESCRIPTION_REQUESTS;
  return {
    needsFullState: missedSomething || lacksDocument || asksAgain,
    isComplete: isFirstEver || (describes && session.askedForFullState),
  };
}

/** Whether it may lack what we last sent: it is a new process, or repeats a poll that failed. */
export function mayHaveLostOffer({ status, link }: Session, message: AgentMessage): boolean {
  const { sequenceNum, description, capabilities } = message;
  if (follows(status.sequence, sequenceNum)) return false;
  if (description && isOpening(sequenceNum)) return true;
  // A poll that holds nothing but the uid always has the number 0.
  return link.transport === 'http' && capabilities !== 0 && status.sequence === `${sequenceNum}`;
}

function looksFull({ status }: Session, message: AgentMessage): boolean {
  const agent = { capabilities: message.capabilities || status.capabilities };
  const covers = (capability: CapabilityName, part: unknown): boolean =>
    part !== undefined || !can(agent, capability);
  return (
    message.description !== undefined &&
    covers('ReportsHealth', message.health) &&
    covers('ReportsRemoteConfig', message.remoteConfigStatus) &&
    covers('ReportsEffectiveConfig', message.effectiveConfig) &&
    covers('ReportsAvailableComponents', message.availableComponents)
  );
}
