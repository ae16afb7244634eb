import type { ProposalView } from '#api';
import { counted } from '../../text';

export function reachOf({ change, preview }: ProposalView): string {
  if (!('cluster' in change)) return counted(preview.agents, 'agent');
  const namespaces = 'steps' in change ? change.steps.map(({ namespace }) => namespace) : [null];
  const part = namespaces.includes(null) ? 'all' : `namespace ${namespaces[0]}`;
  return `${part} of cluster ${change.cluster}`;
}
