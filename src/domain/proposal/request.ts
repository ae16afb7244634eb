import { DomainError, invalid } from '../errors.js';
import type { MembershipChange } from './change.js';

export const DEFAULT_TIMEOUT = '5m';
const DEFAULT_BATCHES = 20;

export interface MembershipRequest extends Omit<MembershipChange, 'batchSize' | 'previousRules'> {
  agents?: string[];
  batchSize?: number;
}

export function defaultBatchSize(targets: number): number {
  return Math.max(1, Math.ceil(targets / DEFAULT_BATCHES));
}

type Field = 'agents' | 'to' | 'rules';

const FIELDS: Record<MembershipRequest['operation'], Field[]> = {
  add: ['agents'],
  move: ['agents', 'to'],
  remove: ['agents'],
  set_rules: ['rules'],
};

/** Refuses fields that do not go together. */
export function assertCoherentRequest(request: MembershipRequest): void {
  const { operation, fleet, to, agents, configPolicy, version } = request;
  for (const field of ['agents', 'to', 'rules'] as const) {
    const isWanted = FIELDS[operation].includes(field);
    if (isWanted === (request[field] !== undefined)) continue;
    throw malformed(
      field,
      `The operation ${operation} ${isWanted ? 'needs' : 'takes no'} ${field}.`,
    );
  }
  if (agents?.length === 0) throw malformed('agents', 'Name at least one agent.');
  if (version !== undefined && configPolicy !== 'deploy') {
    throw malformed('version', `A version goes with the policy deploy, not ${configPolicy}.`);
  }
  if (to === fleet) {
    throw invalid('same_fleet', `"${fleet}" is both source and destination.`, 'Choose another.');
  }
  assertPolicyFits(request);
}

export function assertPolicyFits({
  operation,
  configPolicy,
}: Pick<MembershipRequest, 'operation' | 'configPolicy'>): void {
  const leavesAFleet = operation === 'move' || operation === 'remove';
  if (configPolicy === 'restore' && !leavesAFleet) {
    throw invalid(
      'policy_not_applicable',
      'These agents have no fleet yet, so there is no earlier config to restore.',
      'Choose the config policy keep or deploy.',
    );
  }
  if (operation === 'remove' && (configPolicy === 'deploy' || configPolicy === 'follow')) {
    throw invalid(
      'policy_not_applicable',
      'A removed agent has no destination whose config it could get.',
      'Choose the config policy keep or restore, or move it instead.',
    );
  }
}

function malformed(path: string, message: string): DomainError {
  return new DomainError({
    kind: 'malformed',
    code: 'invalid_request',
    message,
    remedy: 'Correct it and try again.',
    errors: [{ path, message }],
  });
}
