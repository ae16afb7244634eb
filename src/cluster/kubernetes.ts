import { HttpMethod, KubernetesObjectApi, PatchStrategy } from '@kubernetes/client-node';
import type { KubeConfig, RequestContext, ResponseContext } from '@kubernetes/client-node';
import { messageOf } from '../domain/errors.js';
import type { Kind } from '../domain/operator/bundle/kinds.js';
import type { Manifest } from '../domain/operator/bundle/manifests.js';

const FIELD_MANAGER = 'tidegate';
/** Past the 30 seconds for which the API server waits for a webhook. */
const REQUEST_TIMEOUT_MS = 40_000;
const ONLY_METADATA = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';

/** An object as the API server has it. */
export type Live<Extra = unknown> = Manifest & {
  metadata: {
    uid: string;
    resourceVersion: string;
    generation?: number;
    deletionTimestamp?: string;
  };
} & Extra;

interface List<Item> {
  items: Item[] | null;
  metadata: { continue?: string; remainingItemCount?: number };
}

interface Request {
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  body?: object;
  timeoutMs?: number;
}

export class KubernetesError extends Error {
  constructor(
    /** Zero if no answer came. */
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** The same request may succeed later. */
  get isPassing(): boolean {
    // Its answer to a field that it does not know is a 500 too.
    if (this.message.includes('failed to create typed patch object')) return false;
    return [0, 401, 408, 409, 429].includes(this.status) || this.status >= 500;
  }
}

function orAbsent(error: unknown): undefined {
  if (error instanceof KubernetesError && error.status === 404) return undefined;
  throw error;
}

/**
 * The official client's credentials, transport and discovery, without its models. Those rename
 * fields such as `default` and `from`, and drop the ones that they do not know.
 */
export class Kubernetes extends KubernetesObjectApi {
  server = '';

  static connect(config: KubeConfig): Kubernetes {
    const client = config.makeApiClient(Kubernetes);
    client.server = config.getCurrentCluster()?.server ?? '';
    return client;
  }

  async serves({ apiVersion, kind }: Kind): Promise<boolean> {
    // The client would remember a kind whose CRD has since been deleted.
    delete this.apiVersionResourceCache[apiVersion];
    return (await this.resource(apiVersion, kind).catch(orAbsent)) !== undefined;
  }

  async find<Extra>(object: Manifest): Promise<Live<Extra> | undefined> {
    return this.send<Live<Extra>>(HttpMethod.GET, await this.pathOf(object)).catch(orAbsent);
  }

  /** Server-side. It takes back fields that others have changed. */
  async apply(object: Manifest, { isDryRun = false } = {}): Promise<void> {
    await this.send(HttpMethod.PATCH, await this.pathOf(object), {
      query: { fieldManager: FIELD_MANAGER, force: 'true', dryRun: isDryRun ? 'All' : undefined },
      headers: { 'Content-Type': PatchStrategy.ServerSideApply },
      body: object,
    });
  }

  /** Not one of the same name that has taken its place since it was read. */
  async remove(object: Live): Promise<void> {
    await this.send(HttpMethod.DELETE, await this.pathOf(object), {
      headers: { 'Content-Type': 'application/json' },
      body: { propagationPolicy: 'Background', preconditions: { uid: object.metadata.uid } },
    }).catch(orAbsent);
  }

  /** In all namespaces, unless one is named. Without `isWhole`, only their metadata. */
  async findAll<Extra>(
    { apiVersion, kind }: Kind,
    options: { labels?: string; namespace?: string; isWhole?: boolean } = {},
  ): Promise<Live<Extra>[]> {
    const { labels: labelSelector, namespace, isWhole } = options;
    const path = await this.specUriPath({ apiVersion, kind, metadata: { namespace } }, 'list');
    const { items } = await this.send<List<Live<Extra>>>(HttpMethod.GET, path, {
      query: { labelSelector },
      headers: isWhole ? {} : { Accept: ONLY_METADATA },
    });
    return (items ?? []).map((item) => ({ ...item, apiVersion, kind }));
  }

  /** Of one CRD, in all namespaces. It reads a single one. */
  async count(crd: string, version: string, timeoutMs: number): Promise<number> {
    const [plural, ...group] = crd.split('.');
    const path = `/apis/${group.join('.')}/${version}/${plural}`;
    const { items, metadata } = await this.send<List<object>>(HttpMethod.GET, path, {
      query: { limit: '1' },
      headers: { Accept: ONLY_METADATA },
      timeoutMs,
    });
    return (items?.length ?? 0) + (metadata.remainingItemCount ?? (metadata.continue ? 1 : 0));
  }

  /** The client's own would put the name in lower case, and that of a role need not be. */
  private async pathOf({ apiVersion, kind, metadata }: Manifest): Promise<string> {
    const place = { apiVersion, kind, metadata: { namespace: metadata.namespace ?? undefined } };
    return `${await this.specUriPath(place, 'list')}/${encodeURIComponent(metadata.name)}`;
  }

  private async send<Answer>(
    method: HttpMethod,
    path: string,
    request: Request = {},
  ): Promise<Answer> {
    const { query = {}, headers, body, timeoutMs = REQUEST_TIMEOUT_MS } = request;
    const context = this.configuration.baseServer.makeRequestContext(path, method);
    for (const [name, value] of Object.entries({ Accept: 'application/json', ...headers })) {
      context.setHeaderParam(name, value);
    }
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) context.setQueryParam(name, value);
    }
    if (body) context.setBody(JSON.stringify(body));
    context.setSignal(AbortSignal.timeout(timeoutMs));
    return (await this.requestPromise(context)) as Answer;
  }

  protected override async requestPromise<Answer extends object>(
    context: RequestContext,
  ): Promise<Answer> {
    // Discovery comes by here too, and brings no deadline.
    if (!context.getSignal()) context.setSignal(AbortSignal.timeout(REQUEST_TIMEOUT_MS));
    try {
      return await super.requestPromise<Answer>(context);
    } catch (error) {
      if (error instanceof KubernetesError) throw error;
      throw new KubernetesError(
        0,
        `Cannot reach Kubernetes at ${this.server} (${messageOf(error)}).`,
      );
    }
  }

  protected override async processResponse<Answer>(response: ResponseContext): Promise<Answer> {
    const status = response.httpStatusCode;
    const text = await response.body.text();
    if (status < 300) return JSON.parse(text) as Answer;
    throw new KubernetesError(status, `Kubernetes answered ${status}: ${messageIn(text)}`);
  }
}

function messageIn(text: string): string {
  try {
    return (JSON.parse(text) as { message?: string }).message ?? text;
  } catch {
    return text.trim();
  }
}
