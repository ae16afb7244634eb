// The Secrets that hold webhooks' certificates.
import type { Manifest } from '../domain/operator/bundle/manifests.js';
import { marked, type Owner } from '../domain/operator/render/objects.js';
import type { CaBundleOf, Endpoint } from '../domain/operator/render/serving.js';
import { issue, standingOf, type Credentials } from './certificates.js';
import type { Kubernetes } from './kubernetes.js';

export interface Certificates {
  secrets: Manifest[];
  caBundleOf: CaBundleOf;
}

const encoded = (text: string): string => Buffer.from(text).toString('base64');

export function secretFor({ namespace, secret: name }: Endpoint, owner: Owner): Manifest {
  const metadata = { name, namespace };
  return marked({ apiVersion: 'v1', kind: 'Secret', metadata, type: 'kubernetes.io/tls' }, owner);
}

/** Writes nothing. One that is only `due` is kept unless `renews`. */
export async function certificatesFor(
  kubernetes: Kubernetes,
  endpoints: Endpoint[],
  owner: Owner,
  { renews }: { renews: boolean },
): Promise<Certificates> {
  const now = new Date();
  const secrets = [];
  const caBundles = new Map<string, string>();
  for (const endpoint of endpoints) {
    const secret = secretFor(endpoint, owner);
    const live = await kubernetes.find<{ data?: Record<string, string> }>(secret);
    let credentials = credentialsIn(live?.data);
    const standing = standingOf(credentials, endpoint, now);
    if (standing === 'unusable') credentials = await issue(endpoint, now);
    else if (standing === 'due' && renews) credentials = await issue(endpoint, now, credentials);
    const data = Object.entries(credentials).map(([key, text]) => [key, encoded(text)]);
    secrets.push({ ...secret, data: Object.fromEntries(data) as object });
    caBundles.set(endpoint.service, encoded(credentials['ca.crt']));
  }
  return { secrets, caBundleOf: (service) => caBundles.get(service) };
}

function credentialsIn(data: Record<string, string> = {}): Credentials {
  const decoded = (key: string): string => Buffer.from(data[key] ?? '', 'base64').toString();
  return {
    'tls.crt': decoded('tls.crt'),
    'tls.key': decoded('tls.key'),
    'ca.crt': decoded('ca.crt'),
  };
}
