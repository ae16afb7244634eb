import { setTimeout as delay } from 'node:timers/promises';
import { findApiServerCidrs } from '../../cluster/api-server.js';
import { findKubeconfig, noKubeconfig } from '../../cluster/kubeconfig.js';
import { Kubernetes, KubernetesError } from '../../cluster/kubernetes.js';
import { Observer } from '../../cluster/observer.js';
import { previewOf } from '../../cluster/preview.js';
import { Sync, type Pace } from '../../cluster/sync.js';
import { messageOf } from '../../domain/errors.js';
import type { Orders, Report } from '../../domain/operator/plan/exchange.js';
import { cidrSchema } from '../../domain/outbound.js';
import { Api, path } from '../client.js';
import { findServer } from '../connect.js';
import { Failure, Misuse, Refusal, Unreachable } from '../errors.js';
import { readSecret } from '../input.js';
import { print } from '../output.js';
import { say } from '../say.js';
import { shutdownSignal } from '../shutdown.js';

export interface SyncFlags {
  cluster: string;
  tokenFile?: string;
  kubeconfig?: string;
  apiServerCidr?: string[];
  once?: boolean;
  dryRun?: boolean;
  proposal?: string;
}

type Exchange = (report: Report) => Promise<Orders>;

const REST_MS: Record<Pace, number> = { moved: 0, busy: 300, waiting: 1000, idle: 5000 };
const PATIENCE_OF_ONCE_MS = 20_000;

export async function sync(flags: SyncFlags): Promise<void> {
  const { cluster, apiServerCidr: apiServerCidrs = [] } = flags;
  const odd = apiServerCidrs.find((cidr) => !cidrSchema.safeParse(cidr).success);
  if (odd !== undefined)
    throw new Misuse(`--api-server-cidr cannot be "${odd}". Write it like 10.0.0.1/32.`);
  if (flags.proposal !== undefined && !flags.dryRun)
    throw new Misuse('--proposal needs --dry-run.');
  const config = findKubeconfig(flags.kubeconfig);
  const kubernetes = config && Kubernetes.connect(config);
  const exchange = await exchangeFor(flags);
  if (flags.dryRun) return printManifests(flags, exchange, kubernetes);
  if (!kubernetes) throw noKubeconfig('There is no kubeconfig.');

  const observer = new Observer(kubernetes, cluster);
  const loop = new Sync({ kubernetes, observer, cluster, apiServerCidrs }, exchange, say);
  say.step(`syncing cluster ${cluster}, at ${kubernetes.server}`);
  await (flags.once ? runOnce(loop) : runUntilStopped(loop));
}

async function exchangeFor({ cluster, tokenFile }: SyncFlags): Promise<Exchange> {
  const token =
    tokenFile === undefined ? process.env.TIDEGATE_TOKEN : await readSecret('token', tokenFile);
  if (!token)
    throw new Misuse("Sync needs the cluster's token. Give --token-file, or set TIDEGATE_TOKEN.");
  const server = await findServer({ ...process.env, TIDEGATE_TOKEN: token }, process.cwd());
  const api = new Api({ ...server, advice: "check TIDEGATE_URL and the cluster's token" });
  return (report) => api.post(path`/clusters/${cluster}/actions/sync`, report);
}

async function printManifests(
  flags: SyncFlags,
  exchange: Exchange,
  kubernetes?: Kubernetes,
): Promise<void> {
  const orders = await exchange({ steps: [], dryRun: true, proposal: flags.proposal });
  const manifests = await previewOf(orders, flags.cluster, async () => {
    if (flags.apiServerCidr) return flags.apiServerCidr;
    if (kubernetes) return findApiServerCidrs(kubernetes);
    say.warn('without a kubeconfig or --api-server-cidr, this network policy admits nobody');
    return [];
  });
  if (manifests !== '') print(manifests.trimEnd());
  say.done(
    manifests === '' ? 'nothing is installed or planned' : 'this was a dry run: nothing changed',
  );
}

async function runOnce(loop: Sync): Promise<void> {
  let deadline = Date.now() + PATIENCE_OF_ONCE_MS;
  let pace = await loop.turn();
  while (pace !== 'idle' && (pace === 'moved' || Date.now() < deadline)) {
    if (pace === 'moved') deadline = Date.now() + PATIENCE_OF_ONCE_MS;
    await delay(REST_MS[pace]);
    pace = await loop.turn();
  }
  if (pace !== 'idle') say.next('the plan has not ended: run sync again to go on with it');
  if (loop.hasFailed) throw new Failure('Not all of it succeeded. Tidegate has the report.');
  if (pace === 'idle') say.done('nothing is left to do');
}

async function runUntilStopped(loop: Sync): Promise<void> {
  const signal = shutdownSignal();
  let outage: string | undefined;
  while (!signal.aborted) {
    let pace: Pace = 'idle';
    try {
      pace = await loop.turn();
      if (outage !== undefined) say.done('reporting again');
      outage = undefined;
    } catch (error) {
      if (!isOutage(error)) throw error;
      if (outage !== messageOf(error)) say.warn(`${messageOf(error)} Trying again.`);
      outage = messageOf(error);
    }
    await delay(REST_MS[pace], undefined, { signal }).catch(() => {});
  }
}

function isOutage(error: unknown): boolean {
  if (error instanceof Refusal) return error.problem.status >= 500 || error.problem.status === 429;
  return error instanceof Unreachable || (error instanceof KubernetesError && error.isPassing);
}
