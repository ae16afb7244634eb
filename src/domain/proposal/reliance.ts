/** Something that a proposal's reviewer takes as given. */
export type Fact =
  | { of: 'fleet' | 'rules' | 'settings' | 'policy' | 'collector' | 'flags'; fleet: string }
  | { of: 'default'; fleet: string; agentType: string }
  | { of: 'flag'; fleet: string; flag: string }
  | { of: 'agent' | 'offer'; agent: string }
  | { of: 'cluster' | 'installs' | 'stored'; cluster: string };

export interface Reliance {
  fact: Fact;
  /** Of what the fact was when the proposal was made. */
  digest: string;
}

export function describeChangeOf(fact: Fact): string {
  switch (fact.of) {
    case 'fleet':
      return `Fleet "${fact.fleet}" has been deleted.`;
    case 'rules':
    case 'settings':
    case 'flags':
      return `The ${fact.of} of fleet "${fact.fleet}" have changed.`;
    case 'policy':
      return `The rollout policy of fleet "${fact.fleet}" has changed.`;
    case 'collector':
      return `The collector settings of fleet "${fact.fleet}" have changed.`;
    case 'default':
      return `The ${fact.agentType} default of fleet "${fact.fleet}" has changed.`;
    case 'flag':
      return `Flag "${fact.flag}" of fleet "${fact.fleet}" has changed.`;
    case 'agent':
      return `The fleet, name or tags of agent ${fact.agent} have changed.`;
    case 'offer':
      return `Agent ${fact.agent} should now run another version.`;
    case 'cluster':
      return `Cluster "${fact.cluster}" has been deleted.`;
    case 'installs':
      return `The installs of cluster "${fact.cluster}" have changed.`;
    case 'stored':
      return `The stored versions of the CRDs of cluster "${fact.cluster}" have changed.`;
  }
}
