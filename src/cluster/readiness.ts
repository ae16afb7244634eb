import { isDeepStrictEqual } from 'node:util';
import { conflict } from '../domain/errors.js';
import type { Manifest } from '../domain/operator/bundle/manifests.js';
import { nameOf } from '../domain/operator/render/objects.js';
import type { Kubernetes, Live } from './kubernetes.js';

/** Work that says what it waits for, and goes on when it is asked again. */
export type Waiting<Result = void> = AsyncGenerator<string, Result, void>;

interface Status {
  spec: { replicas?: number };
  status?: {
    observedGeneration?: number;
    replicas?: number;
    updatedReplicas?: number;
    availableReplicas?: number;
    conditions?: { type: string; status: string; reason?: string; message?: string }[] | null;
  };
}

/** Of Deployments and CRDs. `earlier` is what was there before they were applied. */
export async function* awaitReady(
  kubernetes: Kubernetes,
  objects: Manifest[],
  earlier: Live[] = [],
): Waiting {
  for (const object of objects) {
    const before = earlier.find((each) => nameOf(each) === nameOf(object));
    for (;;) {
      const live = await kubernetes.find<Status>(object);
      if (!live) throw notReady(object, 'Somebody has deleted it.');
      if (object.kind === 'Deployment' ? hasRolledOut(live, before) : isEstablished(live)) break;
      yield `It waits for ${nameOf(object)} to be ready.`;
    }
  }
}

export async function* awaitGone(kubernetes: Kubernetes, objects: Live[]): Waiting {
  for (const object of objects) {
    while ((await kubernetes.find(object))?.metadata.uid === object.metadata.uid)
      yield `It waits for ${nameOf(object)} to be gone.`;
  }
}

/** As `kubectl rollout status` judges: a ready pod of the old version is no evidence. */
function hasRolledOut(live: Live<Status>, before: Live | undefined): boolean {
  const { metadata, spec, status = {} } = live;
  const {
    observedGeneration = 0,
    replicas = 0,
    updatedReplicas = 0,
    availableReplicas = 0,
  } = status;
  if (observedGeneration < (metadata.generation ?? 0)) return false;
  const stalled = stallOf(live);
  // That of an earlier attempt lingers for a while.
  if (stalled && !isDeepStrictEqual(stalled, before && stallOf(before as Live<Status>))) {
    throw notReady(live, stalled.message ?? 'It has passed its progress deadline.');
  }
  const wanted = spec.replicas ?? 1;
  return updatedReplicas >= wanted && replicas <= updatedReplicas && availableReplicas >= wanted;
}

function stallOf({ status }: Status): { message?: string } | undefined {
  return status?.conditions?.find(({ reason }) => reason === 'ProgressDeadlineExceeded');
}

function isEstablished(live: Live<Status>): boolean {
  const conditions = live.status?.conditions ?? [];
  const clash = conditions.find(
    ({ type, status }) => type === 'NamesAccepted' && status === 'False',
  );
  if (clash) throw notReady(live, `Its names clash with another CRD's: ${clash.message}.`);
  return conditions.some(({ type, status }) => type === 'Established' && status === 'True');
}

function notReady(object: Manifest, cause: string): Error {
  const message = `${nameOf(object)} did not become ready. ${cause}`;
  return conflict('not_ready', message, 'Look at its events with kubectl describe.');
}
