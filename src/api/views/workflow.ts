import type { Settings } from '../../server/settings.js';

export function workflowUrlOf(workflowId: string, { temporal }: Settings): string | null {
  if (!temporal.uiUrl) return null;
  const path = ['namespaces', temporal.namespace, 'workflows', workflowId].map(encodeURIComponent);
  return [temporal.uiUrl.replace(/\/$/, ''), ...path].join('/');
}
