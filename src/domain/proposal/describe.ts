import { describeStep } from '../operator/step.js';
import { counted } from '../text.js';
import type { Change, ConfigPolicy, MembershipChange, PlanChange } from './change.js';

/** One line for lists, messages and Temporal's web UI. It holds no text that an agent chose. */
export function summaryOf(change: Change, agents: number): string {
  switch (change.operation) {
    case 'deploy':
      return `Deploy version ${change.version} to fleet ${change.fleet}`;
    case 'rollout':
      return `Roll out version ${change.version} to fleet ${change.fleet}`;
    case 'upgrade':
      return `Roll out collector ${change.collectorVersion} to fleet ${change.fleet}`;
    case 'set_flag':
      return `${change.before?.enabled ? 'Change' : 'Enable'} flag ${change.flag} of fleet ${change.fleet}`;
    case 'update_agent':
      return `Change the name or tags of agent ${change.agent}`;
    case 'delete_agent':
      return `Delete the record of agent ${change.agent}`;
    case 'retry_config':
      return `Offer agent ${change.agent} the config that is held from it`;
    case 'update_fleet':
      return `Change the settings of fleet ${change.fleet}`;
    case 'delete_fleet':
      return `Delete fleet ${change.fleet}`;
    case 'install_operator':
    case 'upgrade_operator':
    case 'remove_operator':
      return planSummaryOf(change);
    case 'update_cluster':
      return `Turn approval ${change.approval ? 'on' : 'off'} for cluster ${change.cluster}`;
    default:
      return membershipSummaryOf(change, agents);
  }
}

function planSummaryOf({ cluster, steps }: PlanChange): string {
  return `In cluster ${cluster}, ${steps.map(describeStep).join(', then ')}`;
}

const CONFIG_EFFECTS: Record<ConfigPolicy, string> = {
  keep: 'keeping the running config',
  restore: 'restoring the config from before they joined',
  deploy: "deploying the destination's config",
  follow: 'with the config that the fleet serves',
};

function membershipSummaryOf(change: MembershipChange, count: number): string {
  const { operation, fleet, to, configPolicy, version } = change;
  const agents = counted(count, 'agent');
  const action = {
    add: `Add ${agents} to fleet ${fleet}`,
    move: `Move ${agents} from fleet ${fleet} to ${to}`,
    remove: `Remove ${agents} from fleet ${fleet}`,
    set_rules: `Set the rules of fleet ${fleet}${count > 0 ? ` and add ${agents}` : ''}`,
  }[operation];
  if (count === 0) return action;
  return `${action}, ${version ? `deploying version ${version}` : CONFIG_EFFECTS[configPolicy]}`;
}

interface Revision {
  title: string;
  before: object | null;
  after: object;
}

/** The document that a change edits, if it edits one. */
export function revisionOf(change: Change): Revision | undefined {
  switch (change.operation) {
    case 'set_rules':
      return { title: 'rules', before: change.previousRules ?? [], after: change.rules ?? [] };
    case 'set_flag':
      return { title: 'flag', before: change.before, after: change.after };
    case 'update_agent':
      return { title: 'agent', before: change.before, after: change.after };
    case 'update_fleet': {
      const { before, after, changedTapHeaders } = change;
      return { title: 'settings', before, after: { ...after, changedTapHeaders } };
    }
    default:
      return undefined;
  }
}
