import type { Crd, Manifest } from '../bundle/manifests.js';
import type { CaBundleOf, Endpoint } from './serving.js';

/** The objects of one install, in the groups in which they are applied. */
export interface Rendering {
  endpoints: Endpoint[];
  crds: (caBundleOf: CaBundleOf) => Crd[];
  /** What the Deployments need, and then they. */
  workload: Manifest[];
  admission: (caBundleOf: CaBundleOf) => Manifest[];
}
