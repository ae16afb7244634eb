import { isIP } from 'node:net';
import { distinct } from '../domain/collections.js';
import { invalid } from '../domain/errors.js';
import type { Kubernetes } from './kubernetes.js';

const SLICES = { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' };

/** Its endpoints. One that publishes none is taken to be where the kubeconfig says. */
export async function findApiServerCidrs(kubernetes: Kubernetes): Promise<string[]> {
  const slices = await kubernetes.findAll<{ endpoints?: { addresses: string[] }[] | null }>(
    SLICES,
    {
      namespace: 'default',
      labels: 'kubernetes.io/service-name=kubernetes',
      isWhole: true,
    },
  );
  const published = slices
    .flatMap(({ endpoints }) => endpoints ?? [])
    .flatMap((each) => each.addresses);
  const host = new URL(kubernetes.server).hostname.replace(/^\[|\]$/g, '');
  const addresses = (published.length > 0 ? published : [host]).filter((each) => isIP(each));
  if (addresses.length === 0) {
    throw invalid(
      'api_server_unknown',
      "The API server publishes no endpoints, and the conversion webhook's network policy has to admit it.",
      'Start sync with --api-server-cidr.',
    );
  }
  return distinct(addresses.map((each) => `${each}/${isIP(each) === 4 ? 32 : 128}`)).sort();
}
