import { readBundle, type Bundle } from '../domain/operator/bundle/bundle.js';
import { writeDocument } from '../domain/operator/bundle/documents.js';
import type { Manifest } from '../domain/operator/bundle/manifests.js';
import { inSlot } from '../domain/operator/model.js';
import type { Orders } from '../domain/operator/plan/exchange.js';
import type { Owner } from '../domain/operator/render/objects.js';
import { render } from '../domain/operator/render/render.js';
import { describeStep, subjectOf } from '../domain/operator/step.js';
import { needsApiServerCidrs } from './installer.js';
import { secretFor } from './secrets.js';

/** All that the cluster would hold after these steps, as one YAML stream. */
export async function previewOf(
  { steps, installs, bundles }: Orders,
  cluster: string,
  findCidrs: () => Promise<string[]>,
): Promise<string> {
  const staying = installs.filter((each) => !steps.some(inSlot(each)));
  const sections = [
    ...staying.map((each) => ({ ...each, action: 'keep', title: `keep ${subjectOf(each)}` })),
    ...steps.map((each) => ({ ...each, title: describeStep(each) })),
  ];
  const parts = [];
  for (const each of sections) {
    parts.push(`# ${each.title}\n`);
    if (each.action === 'remove') continue;
    const bundle = readBundle(bundles.find(({ id }) => id === each.bundle)?.files ?? []);
    const cidrs = needsApiServerCidrs(bundle) ? await findCidrs() : [];
    const objects = objectsOf(bundle, { ...each, cluster }, cidrs);
    parts.push(...objects.map((object) => `${writeDocument(withoutSecrets(object))}---\n`));
  }
  // Or the stream would end with an empty document.
  return parts.join('').replace(/---\n((#.*\n)*)$/, '$1');
}

function objectsOf(bundle: Bundle, owner: Owner, cidrs: string[]): Manifest[] {
  const { endpoints, crds, workload, admission } = render(bundle, owner, cidrs);
  const noCaBundle = (): undefined => undefined;
  const secrets = endpoints.map((endpoint) => secretFor(endpoint, owner));
  return [...crds(noCaBundle), ...secrets, ...workload, ...admission(noCaBundle)];
}

function withoutSecrets(object: Manifest): Manifest {
  return object.kind === 'Secret' ? { ...object, data: undefined, stringData: undefined } : object;
}
